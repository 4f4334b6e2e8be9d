import torch

from iriskit.training.network import TwoHeadedNetwork
from iriskit.training.recipe import PRESETS


def test_the_teachers_network_takes_other_sizes():
    network = TwoHeadedNetwork(PRESETS["teacher"].architecture).eval()
    assert network(torch.zeros(1, 1, 64, 80)).shape == (1, 7, 32, 40)
