"""A service that gathers requests into batches. A batch goes when it is full, or when its time is up."""

import random

import simpy

import clsim

SCENARIO = {
    "name": "batching",
    "device": {"compute_units": 1},
    # A launch has a large fixed cost, which is what makes batching pay.
    "kernels": {"infer": {"args": ["batch"], "body": [{"compute": "400us + batch * 20us"}]}},
}


def batching(seed=0, rate=5000, size=8, timeout_us=1000, requests=4000):
    """Requests arrive at random, `rate` a second. Returns the run's `Result`."""
    env = simpy.Environment()
    system = clsim.System(env, SCENARIO, seed=seed, time_unit="1us")
    dice = random.Random(seed)
    inbox = simpy.Store(env)

    def clients():
        for _ in range(requests):
            yield env.timeout(dice.expovariate(rate / 1e6))
            inbox.put(system.request("inference"))

    def gather():
        while True:
            batch = [(yield inbox.get())]
            deadline = env.timeout(timeout_us)
            while len(batch) < size and not deadline.processed:
                with inbox.get() as arrival:
                    yield arrival | deadline
                    batch += [arrival.value] if arrival.triggered else []
            env.process(serve(batch))

    def serve(batch):
        yield system.queue().enqueue_kernel("infer", 256, 256, args={"batch": len(batch)})
        for request in batch:
            request.finish()

    env.process(clients())
    env.process(gather())
    env.run()
    return system.result()


if __name__ == "__main__":
    for size in (4, 8, 16):
        latency = batching(size=size).summary["arrivals"][0]["latency_ns"]
        print(f"batches of {size:2}: mean {latency['mean'] / 1e3:5.0f} us, p99 {latency['p99'] / 1e3:5.0f} us")
