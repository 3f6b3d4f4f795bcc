driver:
  platform: amd
  preferred_multiple: 64

sources:
  driver: [driver]
