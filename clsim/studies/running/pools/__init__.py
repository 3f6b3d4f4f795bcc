"""Where `Workers` runs its tasks: in processes of this machine, or on a Dask cluster."""
