route:
  receiver: team
  # One message for a monitor, however many of its features moved.
  group_by: [alertname, monitor]
  repeat_interval: 24h

receivers:
  # Until you add your own, such as `slack_configs`, alerts show only in Alertmanager's page.
  - name: team
