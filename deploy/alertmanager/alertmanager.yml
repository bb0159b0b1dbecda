route:
  receiver: team
  # One message for a monitor, however many of its features moved.
  group_by: [alertname, monitor]
  repeat_interval: 24h

receivers:
  # Until you add your own, alerts show only in Alertmanager's page. slack-and-mail.yml has two to start from.
  - name: team
