"""Hájek's agent: double DQN with a SATNet layer in its feature extractor."""

from dataclasses import dataclass

from discovery.agents.deep import DoubleDQN


@dataclass(frozen=True)
class SatnetDQN(DoubleDQN):
    network: str = "satnet"
