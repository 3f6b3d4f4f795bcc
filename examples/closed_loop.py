"""Closed-loop clients: each waits for its answer, thinks for a while, and asks again."""

import random

import simpy

import clsim

SCENARIO = {
    "name": "closed_loop",
    "device": {"compute_units": 1},
    "kernels": {"query": {"body": [{"compute": "exponential(1ms)"}]}},
}


def closed_loop(seed=0, clients=8, think_ms=10, requests=4000):
    """The clients go on until they have made so many `requests` between them. Returns the run's `Result`."""
    env = simpy.Environment()
    system = clsim.System(env, SCENARIO, seed=seed, time_unit="1ms")
    dice = random.Random(seed)
    turns = iter(range(requests))

    def client():
        for _ in turns:
            yield env.timeout(dice.expovariate(1 / think_ms))
            request = system.request("queries")
            yield system.queue().enqueue_kernel("query", 256, 256)
            request.finish()

    for _ in range(clients):
        env.process(client())
    env.run()
    return system.result()


if __name__ == "__main__":
    target = "arrivals.queries.latency_ns.mean < 4ms"
    most = clsim.capacity(closed_loop, {"clients": "1..32"}, target, largest=True, runs=4)
    print(f"The device serves up to {most.value} clients with a mean latency under 4 ms.")
