"""Write the made-up examples: shoppers in three segments and who referred whom, and rated films."""

from pathlib import Path

import numpy as np
import pandas as pd

SHOPPERS = 150
SEGMENTS = np.array(["bargain", "family", "outdoor"])

random = np.random.default_rng(0)
ids = np.array([f"shopper-{number:03}" for number in range(SHOPPERS)])
segment = random.integers(len(SEGMENTS), size=SHOPPERS)

chance = np.where(segment[:, None] == segment, 0.12, 0.006)
sources, targets = np.triu(random.random(chance.shape) < chance, k=1).nonzero()
edges = pd.DataFrame({"source": ids[sources], "target": ids[targets]})
nodes = pd.DataFrame(
    {
        "id": ids,
        "age": random.normal(np.array([31, 42, 37])[segment], 7).clip(18).astype(int),
        "orders": random.poisson(np.array([9, 7, 4])[segment]),
        "basket": random.lognormal(np.log([25, 60, 85])[segment], 0.5).round(2),
        "returns": random.binomial(5, np.array([0.3, 0.1, 0.2])[segment]),
        "segment": SEGMENTS[segment],
    }
)
edges.to_csv(Path(__file__).with_name("edges.csv"), index=False)
nodes.to_csv(Path(__file__).with_name("nodes.csv"), index=False)

GENRES = {
    "Horror": ["Cellar", "Howl", "Crypt", "Shadow", "Fog"],
    "Romance": ["Letter", "Waltz", "Promise", "Summer", "Kiss"],
    "Science fiction": ["Orbit", "Signal", "Android", "Comet", "Colony"],
    "Western": ["Saddle", "Canyon", "Sheriff", "Trail", "Ranch"],
}
films = pd.DataFrame(
    [
        (f"The {adjective} {noun}", genre)
        for genre, nouns in GENRES.items()
        for noun in nouns
        for adjective in ("Last", "Silent", "Distant", "Broken")
    ],
    columns=["title", "genre"],
)
popularity, rated = random.lognormal(0, 0.6, len(films)), []
for user in range(1, 121):
    liked = films["genre"] == random.choice([*GENRES])
    odds = popularity * np.where(liked, 25, 1)
    for film in random.choice(len(films), random.integers(5, 12), False, odds / odds.sum()):
        rated.append(
            (user, film + 1, random.integers(3, 6) if liked[film] else random.integers(1, 4))
        )
ratings = pd.DataFrame(rated, columns=["user_id", "film_id", "rating"])
ratings.to_csv(Path(__file__).with_name("ratings.csv"), index=False)
films.set_axis(films.index + 1).to_csv(Path(__file__).with_name("films.csv"), index_label="film_id")
