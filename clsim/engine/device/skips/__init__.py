"""Ways of not simulating each work-group. They give exactly what the plain way gives, whatever disturbs them.

Only once a run has gone over to batches may a launch be replayed from one that is merely like it.
"""
