"""Admission control: a request is turned away when the queue holds too many already."""

import random

import simpy

import clsim

SCENARIO = {
    "name": "admission",
    "device": {"compute_units": 1},
    "kernels": {"job": {"body": [{"compute": "exponential(1ms)"}]}},
}


def admission(seed=0, rate=1200, limit=5, requests=4000):
    """Requests arrive at random, `rate` a second, which may be more than the device can do. Returns the `Result`."""
    env = simpy.Environment()
    system = clsim.System(env, SCENARIO, seed=seed, time_unit="1s")
    queue = system.queue()
    dice = random.Random(seed)

    def clients():
        for _ in range(requests):
            yield env.timeout(dice.expovariate(rate))
            env.process(handle(system.request("jobs")))

    def handle(request):
        if queue.unfinished >= limit:
            request.reject()
            return
        yield queue.enqueue_kernel("job", 256, 256)
        request.finish()

    env.process(clients())
    env.run()
    return system.result()


if __name__ == "__main__":
    for limit in (1, 2, 5, 10):
        jobs = admission(limit=limit).summary["arrivals"][0]
        print(f"limit {limit:2}: {jobs['rejected_share']:.0%} rejected, p99 {jobs['latency_ns']['p99'] / 1e6:.1f} ms")
