# Written by `tingchao grafana files`.
{
  "apiVersion": 1,
  "groups": [
    {
      "name": "tingchao",
      "folder": "Tingchao",
      "interval": "60s",
      "rules": [
        {
          "uid": "tingchao-emerging",
          "title": "Tingchao: a topic is emerging",
          "condition": "C",
          "data": [
            {
              "refId": "A",
              "datasourceUid": "tingchao",
              "queryType": "table",
              "relativeTimeRange": {
                "from": 900,
                "to": 0
              },
              "model": {
                "refId": "A",
                "datasource": {
                  "type": "grafana-clickhouse-datasource",
                  "uid": "tingchao"
                },
                "editorType": "sql",
                "pluginVersion": "4.23.2",
                "queryType": "table",
                "format": 1,
                "rawSql": "SELECT toString(d.id) AS topic, label AS name, toFloat64(max(m.posts)) AS value\nFROM messages AS m LEFT JOIN merges AS merged ON merged.topic = m.topic\nJOIN descriptions AS d ON d.id = if(survivor = 0, m.topic, survivor)\nWHERE kind = 'emerging' AND severity != 'low' AND NOT muted AND m.at >= $__toTime - INTERVAL 1 DAY\n    AND m.at > (SELECT argMax(clock, at) FROM stream_health WHERE at <= $__fromTime)\nGROUP BY d.id, label ORDER BY value DESC LIMIT 20"
              }
            },
            {
              "refId": "B",
              "datasourceUid": "__expr__",
              "relativeTimeRange": {
                "from": 0,
                "to": 0
              },
              "model": {
                "refId": "B",
                "datasource": {
                  "type": "__expr__",
                  "uid": "__expr__"
                },
                "type": "reduce",
                "expression": "A",
                "reducer": "last"
              }
            },
            {
              "refId": "C",
              "datasourceUid": "__expr__",
              "relativeTimeRange": {
                "from": 0,
                "to": 0
              },
              "model": {
                "refId": "C",
                "datasource": {
                  "type": "__expr__",
                  "uid": "__expr__"
                },
                "type": "threshold",
                "expression": "B",
                "conditions": [
                  {
                    "evaluator": {
                      "type": "gt",
                      "params": [
                        0
                      ]
                    }
                  }
                ]
              }
            }
          ],
          "for": "0s",
          "noDataState": "OK",
          "execErrState": "Error",
          "annotations": {
            "summary": "{{ .Labels.name }} (topic {{ .Labels.topic }}) is among the day's largest stories."
          },
          "labels": {
            "service": "tingchao",
            "kind": "emerging"
          }
        },
        {
          "uid": "tingchao-stalled",
          "title": "Tingchao: the stream has stalled",
          "condition": "C",
          "data": [
            {
              "refId": "A",
              "datasourceUid": "tingchao",
              "queryType": "table",
              "relativeTimeRange": {
                "from": 3600,
                "to": 0
              },
              "model": {
                "refId": "A",
                "datasource": {
                  "type": "grafana-clickhouse-datasource",
                  "uid": "tingchao"
                },
                "editorType": "sql",
                "pluginVersion": "4.23.2",
                "queryType": "table",
                "format": 1,
                "rawSql": "SELECT dateDiff('second', greatest(maxIf(at, posts > 0), min(at)), $__toTime) / 60 AS value\nFROM stream_intake HAVING count() > 0"
              }
            },
            {
              "refId": "B",
              "datasourceUid": "__expr__",
              "relativeTimeRange": {
                "from": 0,
                "to": 0
              },
              "model": {
                "refId": "B",
                "datasource": {
                  "type": "__expr__",
                  "uid": "__expr__"
                },
                "type": "reduce",
                "expression": "A",
                "reducer": "last"
              }
            },
            {
              "refId": "C",
              "datasourceUid": "__expr__",
              "relativeTimeRange": {
                "from": 0,
                "to": 0
              },
              "model": {
                "refId": "C",
                "datasource": {
                  "type": "__expr__",
                  "uid": "__expr__"
                },
                "type": "threshold",
                "expression": "B",
                "conditions": [
                  {
                    "evaluator": {
                      "type": "gt",
                      "params": [
                        60
                      ]
                    }
                  }
                ]
              }
            }
          ],
          "for": "0s",
          "noDataState": "Alerting",
          "execErrState": "Error",
          "annotations": {
            "summary": "No post has been stored for over an hour. Check the crawler, Kafka and the tracker."
          },
          "labels": {
            "service": "tingchao",
            "kind": "stalled"
          }
        }
      ]
    }
  ]
}
