# An alertmanager.yml that tells Slack and a mailing list. Put in your own addresses, and keep the parts that you need.
templates: [driftmon.tmpl]

route:
  receiver: team
  # One message for a monitor, however many of its features moved.
  group_by: [alertname, monitor]
  repeat_interval: 24h

receivers:
  - name: team
    slack_configs:
      - api_url: https://hooks.slack.com/services/YOUR/OWN/PATH
        send_resolved: true
        title: '{{ template "driftmon.title" . }}'
        title_link: '{{ template "driftmon.link" . }}'
        text: '{{ template "driftmon.text" . }}'
        fallback: '{{ template "driftmon.title" . }}'
        # Labels from the data may hold * and _, so the text is not read as formatting.
        mrkdwn_in: [pretext]
    email_configs:
      - to: data@example.com
        from: driftmon@example.com
        smarthost: mail.example.com:587
        require_tls: true
        send_resolved: true
        headers: {Subject: '{{ template "driftmon.title" . }}'}
        text: '{{ template "driftmon.text" . }}'
        html: ""
