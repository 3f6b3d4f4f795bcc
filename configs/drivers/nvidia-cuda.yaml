driver:
  platform: nvidia

sources:
  driver: [driver]
