"""The alert rules, in the form that provisioning files and the HTTP API share."""

from tingchao.grafana.source import UID, Json, definition, target

GROUP = "tingchao"
INTERVAL_SECONDS = 60


def alert_rules() -> list[Json]:
    return [_rule(name, **defined) for name, defined in definition("rules").items()]


def _rule(name: str, title: str, summary: str, window_seconds: int, above: float, without_rows: str, sql: str) -> Json:
    window = {"from": window_seconds, "to": 0}
    return {
        "uid": f"{UID}-{name}",
        "title": title,
        "condition": "C",
        "data": [
            {
                "refId": "A",
                "datasourceUid": UID,
                "queryType": "table",
                "relativeTimeRange": window,
                "model": target(sql),
            },
            _expression("B", type="reduce", expression="A", reducer="last"),
            _expression(
                "C", type="threshold", expression="B", conditions=[{"evaluator": {"type": "gt", "params": [above]}}]
            ),
        ],
        "for": "0s",
        "noDataState": without_rows,
        "execErrState": "Error",
        "annotations": {"summary": summary},
        "labels": {"service": UID, "kind": name},
    }


def _expression(reference: str, **model: object) -> Json:
    return {
        "refId": reference,
        "datasourceUid": "__expr__",
        "relativeTimeRange": {"from": 0, "to": 0},
        "model": {"refId": reference, "datasource": {"type": "__expr__", "uid": "__expr__"}} | model,
    }
