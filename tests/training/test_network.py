import torch

from iriskit.training.network import TwoHeadedNetwork
from iriskit.training.recipe import PRESETS


def test_the_teachers_network_takes_other_sizes():
    network = TwoHeadedNetwork(PRESETS["teacher"].architecture).eval()
    maps, sightings = network(torch.zeros(1, 1, 64, 80))
    assert maps.shape == (1, 7, 32, 40)
    assert sightings.shape == (1, 6, 8, 10)
