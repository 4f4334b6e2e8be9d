"""What the network is trained for: an eye's other images as far above strangers' as can be."""

from typing import NamedTuple

import torch

SHIFTS = list(range(-12, 13))  # columns
SOFTNESS = 0.35  # of the steps at -1 and 1, for the gradient alone
LEAD_SCALE = 6.0  # standard deviations: a match needs about five, so the pairs near it count most
FAULT_WEIGHT = 0.08  # of strangers who agree through a shared fault
DROWNED_WEIGHT = 1.5  # of bits that are trusted where an overlay drowns the iris


def bits_of(responses):
    """The code as -1, 0 and 1, and the mask. Gradients pass through a soft version."""
    above = torch.sigmoid((responses - 1) / SOFTNESS)
    below = torch.sigmoid((-responses - 1) / SOFTNESS)
    above = above + ((responses > 1).float() - above).detach()
    below = below + ((responses < -1).float() - below).detach()
    return above - below, above + below


def correlations(planes):
    """Of every pair, for each plane, at each of `SHIFTS`."""
    spectra = torch.fft.rfft(planes).permute(1, 3, 0, 2).contiguous()
    products = spectra @ spectra.conj().transpose(-1, -2)
    return torch.fft.irfft(products.permute(0, 2, 3, 1))[..., SHIFTS]


def z_scores(responses):
    """Agreement in standard deviations of independent bits: of all planes, and of the first."""
    code, mask = bits_of(responses)
    surplus = correlations(code)
    common = correlations(mask)
    whole = surplus.sum(0) * torch.rsqrt(common.sum(0).clamp(min=0) + 300)
    first = surplus[0] * torch.rsqrt(common[0].clamp(min=0) + 100)
    return whole, first[..., ::2]


def spread_of(z):
    """A standard deviation, were they normal. It heeds their tail."""
    return (z.pow(4).mean() / 3 + 1e-3) ** 0.25


class Pairs(NamedTuple):
    """Masks over a batch's table of pairs."""

    genuine: torch.Tensor
    strangers: torch.Tensor
    same_fault: torch.Tensor  # strangers who share the batch's overlay or ruin


class Objective:
    def __init__(self):
        self.usual_spreads = {}

    def __call__(self, responses, pairs, drowned):
        whole, first = z_scores(responses)
        loss, lead = self._loss("whole", whole, pairs)
        drowned = (drowned[:, None, 0::2] + drowned[:, None, 1::2]) / 2
        loss = loss + DROWNED_WEIGHT * (drowned * (responses.abs() - 0.6).clamp(0, 3)).mean()
        # The first plane alone finds the rotation, and decides which pairs are looked at further.
        return loss + 0.25 * self._loss("first", first, pairs)[0], lead

    def _loss(self, name, z, pairs):
        spread = spread_of(z[pairs.strangers & ~pairs.same_fault])
        usual = self.usual_spreads.setdefault(name, spread.item())
        self.usual_spreads[name] += 0.02 * (spread.item() - usual)
        # One threshold serves all cameras and faults, so a batch gains nothing by a small spread.
        leads = z.amax(-1)[pairs.genuine] / (spread * max(usual / spread.item(), 1))
        loss = torch.exp(-leads / LEAD_SCALE).mean() + torch.log(spread / usual).clamp(min=0) ** 2
        if pairs.same_fault.any():
            excess = torch.log(spread_of(z[pairs.same_fault]) / usual).clamp(min=0)
            loss = loss + FAULT_WEIGHT * excess
        return loss, leads.mean().item()
