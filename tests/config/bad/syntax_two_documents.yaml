monitors: []
---
monitors: []
