# Written by `tingchao grafana files`.
{
  "apiVersion": 1,
  "datasources": [
    {
      "name": "Tingchao",
      "uid": "tingchao",
      "type": "grafana-clickhouse-datasource",
      "access": "proxy",
      "jsonData": {
        "host": "clickhouse",
        "port": 9000,
        "protocol": "native",
        "username": "grafana",
        "defaultDatabase": "tingchao"
      },
      "secureJsonData": {
        "password": "$GRAFANA_CLICKHOUSE_PASSWORD"
      }
    }
  ]
}
