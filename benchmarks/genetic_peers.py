"""Other searches of the carnot engine, with networks of 2-1024-8 on scaled observations.

evosax and EvoTorch get a table of transitions, and stop each rollout at its first closed loop.
"""

import numpy as np

import discovery
from discovery.agents.spaces import encoder, scaling
from discovery.optima.graph import finest_graph

HIDDEN, POPULATION, ELITES, STEP, STUCK = 1024, 100, 25, 0.05, -1.0
ENGINE = discovery.engine("carnot")
GRAPH = finest_graph(ENGINE)
FEATURES = encoder(ENGINE.observation_space)(GRAPH.states)
SIZE = 11 * HIDDEN + 8
LEAST_HEAT = 1e-3  # J


def layers(weights):
    """Of one network or of rows of them: input weights, biases, output weights and output biases."""
    rows = weights[..., :-8].reshape(*weights.shape[:-1], 11, HIDDEN)
    return rows[..., :2, :], rows[..., 2, :], rows[..., 3:, :], weights[..., -8:]


def numpy_search(generations, seed=0):
    """As the thesis does it: one network at a time, for all 200 steps of the Gymnasium environment."""
    random, env = np.random.default_rng(seed), ENGINE.make(reward="efficiency")
    centre, radius = scaling(env.observation_space)

    def score(weights):
        (first, bias, second, last), observation, best = layers(weights), env.reset()[0], STUCK
        for _ in range(ENGINE.steps):
            move = np.argmax(second @ np.tanh((observation - centre) / radius @ first + bias) + last)
            observation, efficiency, *_ = env.step(move)
            best = max(best, efficiency)
        return best

    population = list(random.standard_normal((POPULATION, SIZE)))
    for _ in range(generations):
        population = sorted(population, key=score, reverse=True)[:ELITES]
        parents = random.integers(ELITES, size=POPULATION - ELITES)
        population += [population[parent] + STEP * random.standard_normal(SIZE) for parent in parents]
    return generations * POPULATION


def jax_score(weights):
    import jax.numpy as jnp
    from jax import lax

    first, bias, second, last = layers(weights)
    features, targets = jnp.asarray(FEATURES), jnp.asarray(GRAPH.targets)
    energies = jnp.stack([GRAPH.work, GRAPH.heat_in], axis=-1)

    def step(carried):
        state, totals, at_visit = carried
        move = jnp.argmax(second @ jnp.tanh(features[state] @ first + bias) + last)
        return targets[state, move], totals + energies[state, move], at_visit.at[state].set(totals)

    start = 0, jnp.zeros(2), jnp.full((len(FEATURES), 2), jnp.nan)
    state, totals, at_visit = lax.while_loop(
        lambda carried: jnp.isnan(carried[2][carried[0], 0]), step, start
    )
    work, heat_in = totals - at_visit[state]
    return jnp.where(heat_in > LEAST_HEAT, jnp.maximum(work / heat_in, STUCK), STUCK)


def evosax_search(name="SimpleGA", step=STEP, batch=10):
    """A function from a seed to an endless stream of (evaluations, best score), all of it compiled.

    Networks run one after another, so that each exits at its own first repeat. JAX gives that
    loop one core, and the mutation both. Its default generator of random numbers is its fastest here.
    """
    import jax
    import optax
    from evosax import algorithms

    own = {"std_schedule": optax.constant_schedule(step)} if name in ("SimpleGA", "Open_ES") else {}
    algorithm = getattr(algorithms, name)(POPULATION, jax.numpy.zeros(SIZE), **own)
    is_population = name in algorithms.population_based_algorithms
    parameters = algorithm.default_params
    if hasattr(parameters, "std_init"):
        parameters = parameters.replace(std_init=step)
    if name == "SimpleGA":
        algorithm.elite_ratio = ELITES / POPULATION

    def generation(state, key):
        population, state = algorithm.ask(key, state, parameters)
        scores = jax.lax.map(jax_score, population)
        return algorithm.tell(key, population, -scores, state, parameters)[0], scores.max()

    advance = jax.jit(lambda state, key: jax.lax.scan(generation, state, jax.random.split(key, batch)))
    score_all = jax.jit(lambda population: jax.lax.map(jax_score, population))

    def search(seed):
        key = jax.random.key(seed)
        founders = jax.random.normal(key, (POPULATION, SIZE))
        scores, evaluations, best = score_all(founders), POPULATION, STUCK
        start = (founders, -scores) if is_population else (founders[scores.argmax()],)
        state = algorithm.init(key, *start, parameters)
        while True:
            state, tops = advance(state, jax.random.fold_in(key, evaluations))
            evaluations, best = evaluations + batch * POPULATION, max(best, float(tops.max()))
            yield evaluations, best

    return search


def torch_scores(weights):
    """All networks step together, and those that have closed a loop drop out."""
    import torch

    features, targets = torch.from_numpy(FEATURES), torch.from_numpy(GRAPH.targets).long()
    energies = torch.from_numpy(np.stack([GRAPH.work, GRAPH.heat_in], axis=-1)).float()
    count = len(weights)
    state, totals, live = torch.zeros(count, dtype=torch.long), torch.zeros(count, 2), torch.arange(count)
    at_visit, (first, bias, second, last) = torch.full((count, len(FEATURES), 2), torch.nan), layers(weights)
    rows = live
    while len(live):
        if 2 * len(live) < len(rows):  # copying the weights pays only now and then
            rows, (first, bias, second, last) = live, layers(weights[live])
        hidden = torch.baddbmm(bias[:, None], features[state[rows], None], first).tanh_()
        moves = ((hidden @ second.mT)[:, 0] + last).argmax(1)[torch.searchsorted(rows, live)]
        at_visit[live, state[live]] = totals[live]
        totals[live] += energies[state[live], moves]
        state[live] = targets[state[live], moves]
        live = live[at_visit[live, state[live], 0].isnan()]
    work, heat_in = (totals - at_visit[torch.arange(count), state]).T
    return torch.where(heat_in > LEAST_HEAT, (work / heat_in).clamp(min=STUCK), STUCK)


def evotorch_search(generations, seed=0):
    """Returns the number of evaluations that it made."""
    from evotorch import Problem, algorithms, operators

    counts = []

    def counted(weights):
        counts.append(len(weights))
        return torch_scores(weights.clone())

    problem = Problem(
        "max", counted, solution_length=SIZE, initial_bounds=(-1.7, 1.7), vectorized=True, seed=seed
    )
    mutation = operators.GaussianMutation(problem, stdev=STEP)
    algorithms.GeneticAlgorithm(problem, operators=[mutation], popsize=POPULATION, re_evaluate=False).run(
        generations
    )
    return sum(counts)
