"""The simulation, in layers that each know only those before them: commands, costs, device, runtime, programs.

To see how they fit together, read `runtime/launches.py` first.
"""
