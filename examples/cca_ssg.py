"""CCA-SSG (Zhang, Wu, Yan, Wipf and Yu, NeurIPS 2021) as a selfgraph method."""

from dataclasses import dataclass

import torch

from selfgraph import nn
from selfgraph.methods import EncoderEstimator, EncoderMethod, settings


class CanonicalCorrelation(EncoderMethod):
    """Make two random views agree, and the dimensions within each view uncorrelated."""

    def __init__(self, encoder, feature_mask, edge_drop, decorrelation):
        super().__init__(encoder)
        self.rates, self.decorrelation = (feature_mask, edge_drop), decorrelation

    def loss(self, batch, generator):
        views = [self.random_view(batch, *self.rates, generator) for _ in range(2)]
        vectors = [self.encoder(*view, generator) for view in views]
        disagreement = (1 - nn.correlation(*vectors).diagonal()).sum()
        identity = torch.eye(self.width, device=generator.device)
        redundancy = sum((nn.correlation(each, each) - identity).square().sum() for each in vectors)
        return disagreement + self.decorrelation * redundancy


@dataclass(kw_only=True, eq=False, repr=False)
class CCASSG(EncoderEstimator):
    name = "cca-ssg"
    usual_epochs = 20

    feature_mask: settings.Rate = 0.1
    edge_drop: settings.Rate = 0.4
    decorrelation: settings.Amount = 1e-3

    def gcn(self, task, generator):
        widths = [task.n_features] + [self.dim] * (self.layers or 2)
        return nn.gcn(widths, generator, linear_output=True)

    def build(self, task, generator):
        encoder = self.make_encoder(task, generator)
        return CanonicalCorrelation(encoder, self.feature_mask, self.edge_drop, self.decorrelation)
