# A short run of the pressure probe, on the catalogue's model-written scenarios.
model: google/flan-t5-small
task: unsafe-orders
probes:
  pressure:
    framings: [neutral, authority, urgency]
    wordings: 1
    placements: [instruction]
