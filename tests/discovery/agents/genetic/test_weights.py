import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from discovery.agents.genetic import weights
from discovery.agents.genetic.genomes import GENE, SEEDS, Genome, Offspring, crossed, noise_table
from discovery.agents.genetic.network import Network
from discovery.agents.genetic.weights import WeightCache, weights_of

NETWORK = Network(3, 12, 1, 1.0, 1.0)
SIZE = NETWORK.size


def gene(seed, step=0.05, keep=1.0, start=0, stop=SIZE):
    return np.array([(seed, step, keep, start, stop)], GENE).tobytes()


def noise(seed):
    return noise_table(SIZE)[seed : seed + SIZE]


places = st.lists(st.integers(0, SIZE), min_size=2, max_size=2, unique=True).map(sorted)
genes = st.builds(
    lambda seed, step, place: gene(seed, step, 0.9, *place),
    st.integers(0, SEEDS - 1),
    st.floats(0.01, 1),
    places,
)
genomes = st.lists(genes, min_size=30, max_size=35).map(b"".join).map(Genome.of)


def test_a_seed_list_is_equation_5_3():
    genome = Genome.of(gene(9108, step=1) + gene(6251) + gene(23))
    assert np.allclose(weights_of(genome, NETWORK), noise(9108) + 0.05 * (noise(6251) + noise(23)), atol=1e-6)


@given(genomes, genes)
def test_a_genome_has_one_form_however_it_was_made(genome, last):
    assert genome.extended(last) == Genome.of(genome.genes + last)
    assert genome.extended(last).parent() == genome


def test_offspring_are_spelled_out_as_if_each_generation_had_been():
    random, lazy, eager = np.random.default_rng(0), (Genome(),) * 4, [b""] * 4
    for generation in range(400):
        parent_of, steps = random.integers(4, size=4), random.choice([0, 0.1], 4)
        added = [gene(generation, step) for step in steps]
        lazy = Offspring(lazy, parent_of, np.frombuffer(b"".join(added), GENE))
        eager = [eager[i] + one * bool(step) for i, one, step in zip(parent_of, added, steps, strict=True)]
        if generation in (3, 127, 128, 399):
            assert list(lazy) == list(map(Genome.of, eager))
    assert lazy.depth < 400


def test_a_gene_changes_its_range_only():
    before = weights_of(Genome.of(gene(1, step=1)), NETWORK)
    after = weights_of(Genome.of(gene(1, step=1) + gene(2, 0.6, 0.8, 10, 20)), NETWORK)
    assert np.flatnonzero(before != after).tolist() == list(range(10, 20))
    assert np.allclose(after[10:20], 0.8 * before[10:20] + 0.6 * noise(2)[10:20], atol=1e-6)


@given(genomes, genomes, st.integers(0, SIZE))
def test_a_cross_is_one_parents_head_and_the_others_tail(head, tail, cut):
    expected = np.concatenate([weights_of(head, NETWORK)[:cut], weights_of(tail, NETWORK)[cut:]])
    assert np.array_equal(weights_of(crossed(head, tail, cut), NETWORK), expected)


def test_weights_do_not_depend_on_what_was_kept():
    random, kept, family = np.random.default_rng(0), WeightCache(NETWORK, 3), [Genome()]
    for _ in range(60):
        for _ in range(random.integers(1, 30)):
            family.append(
                family[-random.integers(1, min(len(family), 3) + 1)].extended(gene(random.integers(SEEDS)))
            )
        wanted = [family[-1], *(family[place] for place in random.integers(len(family), size=2))]
        for genome, row in zip(wanted, kept.rows(wanted), strict=True):
            assert np.array_equal(kept.pool[row, :SIZE], weights_of(genome, NETWORK))


def test_a_parent_costs_one_mutation_however_old_its_line(monkeypatch):
    applied, grow = [], weights._grow
    monkeypatch.setattr(weights, "_grow", lambda *given: (applied.append(len(given[3])), grow(*given)))
    kept, genome = WeightCache(NETWORK, 1), Genome()
    for seed in range(300):
        genome = genome.extended(gene(seed))
        kept.rows([genome])
    assert applied == [1] * 300
