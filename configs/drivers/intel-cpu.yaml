driver:
  type: cpu
  preferred_multiple: 128

sources:
  driver: [driver]
