"""Two learners solve min_x max_y x'Ay. With hints, the duality gap falls as 1/T, not 1/sqrt(T)."""

import numpy as np

import ftrl

payoff = np.random.default_rng(0).uniform(-1, 1, (20, 30))
euclidean_rate = 1 / (2 * float(np.linalg.norm(payoff, 2)))

for rounds in (100, 1000, 10_000):
    for name, eta, regularizer in [
        ("plain L2", 1 / rounds**0.5, ftrl.L2()),
        ("optimistic L2", euclidean_rate, ftrl.L2()),
        ("optimistic Hedge", 0.5, ftrl.Entropy()),
    ]:
        row, column = (
            ftrl.FTRL(n, ftrl.Simplex(), eta=eta, regularizer=regularizer, average=True)
            for n in payoff.shape
        )
        for _ in range(rounds):
            gradients = payoff @ column.action, -payoff.T @ row.action
            for player, g in zip((row, column), gradients, strict=True):
                player.step(g, next_hint=g if name.startswith("optimistic") else None)
        gap = (row.average_action() @ payoff).max() - (payoff @ column.average_action()).min()
        # The gap of the average actions is the players' mean regret.
        bound = (row.regret_bound() + column.regret_bound()) / rounds
        print(f"{rounds:>6} rounds, {name:<16} duality gap {gap:.5f} <= bound {bound:.5f}")
