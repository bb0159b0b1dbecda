store: mysql://root:hunter2@127.0.0.1/drift
listen: 127.0.0.1:99999
external_url: https://me:hunter2@drift.example.com
workers: 0
auth: hunter2
defaults: [timezone]
