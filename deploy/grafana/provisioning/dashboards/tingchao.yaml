# Written by `tingchao grafana files`.
{
  "apiVersion": 1,
  "providers": [
    {
      "name": "Tingchao",
      "type": "file",
      "folder": "Tingchao",
      "options": {
        "path": "/etc/grafana/dashboards"
      }
    }
  ]
}
