"""The default model's molecule vectors beside Morgan counts with RDKit's descriptors.

Each of five scaffold folds is tested in turn, by a model that is trained on the other four. Scores
are RMSE, or ROC-AUC in percent for classes. Cross-validation within those four folds chooses the
ridge's penalty and the baseline's form. `--no-unseen` skips the fits without test molecules.
"""

from itertools import combinations

import numpy as np
import pandas as pd
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.metrics import roc_auc_score, root_mean_squared_error
from sklearn.model_selection import GroupKFold

import selfgraph as sg
from benchmarks.common import header, parse, row, wild
from selfgraph.evaluation.checks.splits import scaffolds
from selfgraph.evaluation.common import linear
from selfgraph.evaluation.common.fingerprints import combined, counts_and_descriptors
from selfgraph.evaluation.common.scaling import center_and_scale

LABELS = {
    "ESOL": "measured log solubility in mols per litre",
    "Lipophilicity": "exp",
    "BBBP": "BBBP",
    "HIV": "HIV_active",
}
C_VALUES = np.logspace(-1.5, 1.5, 7)
FOLDS = range(5)


class Task:
    def __init__(self, name):
        table = pd.read_csv(wild(f"molecules/{name}.csv"))[["smiles", LABELS[name]]]
        self.data = sg.read_graphs(table, label=LABELS[name])
        self.y = self.data.labels.astype(float)
        self.binary = len(np.unique(self.y)) == 2
        self.folds = np.zeros(len(self.y), int)
        groups = [*scaffolds(self.data.graph.graphs.smiles)]
        for fold, (_, rows) in enumerate(GroupKFold(len(FOLDS)).split(self.y, groups=groups)):
            self.folds[rows] = fold

    def error(self, fold, predicted):
        """Lower is better, so ROC-AUC is negated."""
        y = self.y[self.folds == fold]
        return (
            -100 * roc_auc_score(y, predicted)
            if self.binary
            else root_mean_squared_error(y, predicted)
        )

    def ridge_errors(self, vectors):
        """At [a, b, penalty], the error on fold a of a ridge that saw neither fold a nor b."""
        x = center_and_scale(vectors, normalize=False)
        errors = np.zeros((len(FOLDS), len(FOLDS), len(C_VALUES)))
        for a, b in [*combinations(FOLDS, 2), *zip(FOLDS, FOLDS, strict=True)]:
            held_out = np.isin(self.folds, (a, b))
            train, test = np.flatnonzero(~held_out), np.flatnonzero(held_out)
            outputs = [*linear.ridge(x, self.y, train, test, C_VALUES)]
            for tested, other in (a, b), (b, a):
                own = self.folds[held_out] == tested
                errors[tested, other] = [self.error(tested, each[own]) for each in outputs]
        return errors

    def ridge(self, *forms):
        """Each fold's test error, by the form and penalty that are best on validation."""
        errors = np.concatenate([self.ridge_errors(each) for each in forms], axis=2)
        validation = [np.delete(errors[:, fold], fold, 0).mean(0) for fold in FOLDS]
        return [errors[k, k, v.argmin()] for k, v in enumerate(validation)]

    def trees(self, vectors):
        errors = []
        for fold in FOLDS:
            train = self.folds != fold
            model = HistGradientBoostingRegressor(
                max_iter=200, max_features=0.2, max_bins=63, early_stopping=False, random_state=0
            ).fit(vectors[train], self.y[train])
            errors.append(self.error(fold, model.predict(vectors[~train])))
        return np.mean(errors)


def errors_of(name, seeds, trees, unseen):
    """Each model and kind of vectors, with its errors."""
    task = Task(name)
    counts, descriptors = counts_and_descriptors(task.data.graph.graphs.smiles)
    forms = [combined(counts, descriptors, weight) for weight in (0.3, 0.7, 1.4)]
    forms.append(combined(counts, np.sign(descriptors) * np.log1p(abs(descriptors)), 0.5))
    # Trees need no scaling, and cannot split on a bit that is rarer than their smallest leaf.
    common = counts[:, (counts > 0).sum(0) >= 20]
    raw = np.hstack([common, np.nan_to_num(descriptors).clip(-1e30, 1e30)])
    fits = [sg.Embedder(random_state=seed).fit_transform(task.data) for seed in range(seeds)]
    errors = {
        ("Ridge regression", "Baseline"): task.ridge(*forms),
        ("Ridge regression", "Default"): [*map(task.ridge, fits)],
    }
    if unseen:
        models = (sg.Embedder(random_state=0).fit(task.data[task.folds != k]) for k in FOLDS)
        errors["Ridge regression", "Default, fitted without the test molecules"] = [
            task.ridge(model.transform(task.data))[k] for k, model in enumerate(models)
        ]
    if trees:
        errors["Boosted trees", "Baseline"] = task.trees(raw)
        errors["Boosted trees", "Default"] = [*map(task.trees, fits)]
    return errors


def main():
    usual = ["ESOL", "Lipophilicity", "BBBP"]
    options = parse(__doc__, parts=LABELS, usual=usual, seeds=3, trees=True, unseen=True)
    sets = [errors_of(name, options.seeds, options.trees, options.unseen) for name in options.parts]
    header("Model", "Vectors", *options.parts, left=2)
    for key in sets[0]:
        row(*key, *(f"{abs(np.mean(errors[key])):.3f}" for errors in sets))
