"""Write the made-up data that the manual's examples read. README.md describes each file."""

from pathlib import Path

import numpy as np
import pandas as pd

HERE = Path(__file__).parent
NEW_YEAR, DAY = np.datetime64("2026-01-01"), np.timedelta64(1, "D")
SEGMENTS = np.array(["bargain", "family", "outdoor"])
GENRES = {
    "Horror": ["Cellar", "Howl", "Crypt", "Shadow", "Fog"],
    "Romance": ["Letter", "Waltz", "Promise", "Summer", "Kiss"],
    "Science fiction": ["Orbit", "Signal", "Android", "Comet", "Colony"],
    "Western": ["Saddle", "Canyon", "Sheriff", "Trail", "Ranch"],
}
TITLES = pd.DataFrame(
    [
        (f"The {adjective} {noun}", genre)
        for genre, nouns in GENRES.items()
        for noun in nouns
        for adjective in ("Last", "Silent", "Distant", "Broken")
    ],
    columns=["title", "genre"],
)
RINGS = """
    c1ccccc1 c1ccncc1 c1cncnc1 c1ccsc1 c1ccoc1 c1ccc2ccccc2c1 c1ccc2ncccc2c1 c1ccc2[nH]ccc2c1
    C1CCCCC1 C1CCCC1 C1CCNCC1 C1CCOCC1
""".split()  # noqa: SIM905
SUBSTITUENTS = ["C", "CC", "CCCC", "Cl", "FC(F)(F)", "O", "OCC", "N", "NC(=O)", "OC(=O)"]


def shoppers(random, count=150):
    """Shoppers in three segments, who mostly refer others of their own segment."""
    ids = np.array([f"shopper-{number:03}" for number in range(count)])
    segment = random.integers(len(SEGMENTS), size=count)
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
    return {"edges": edges, "nodes": nodes}


def cinema(random):
    """Users who each watch one genre most, and rate it higher."""
    popularity, rated = random.lognormal(0, 0.6, len(TITLES)), []
    for user in range(1, 121):
        liked = TITLES["genre"] == random.choice([*GENRES])
        odds = popularity * np.where(liked, 25, 1)
        for film in random.choice(len(TITLES), random.integers(5, 12), False, odds / odds.sum()):
            rating = random.integers(3, 6) if liked[film] else random.integers(1, 4)
            rated.append((user, film + 1, rating))
    ratings = pd.DataFrame(rated, columns=["user_id", "film_id", "rating"])
    return {"ratings": ratings, "films": numbered(TITLES, "film_id")}


def bookshop(random, count=120):
    """Half a year of purchases, by customers who mostly buy the genre of their book club."""
    genres = np.array([*GENRES])
    authors = pd.DataFrame({"born": random.integers(1930, 1995, 4 * len(GENRES))})
    genre = pd.Categorical(TITLES["genre"], genres).codes
    books = TITLES.assign(
        author_id=4 * genre + random.integers(1, 5, len(TITLES)),
        price=random.integers(6, 25, len(TITLES)),
    )
    joined = np.sort(random.integers(-300, 170, count))
    customers = pd.DataFrame(
        {
            "age": random.integers(18, 80, count),
            "club": random.choice(genres, count),
            "created_at": NEW_YEAR + joined * DAY,
        }
    )
    bought = []
    for customer, club in enumerate(customers["club"]):
        odds = np.where(books["genre"] == club, 20, 1)
        for book in random.choice(len(books), random.integers(4, 11), False, odds / odds.sum()):
            day = random.integers(max(joined[customer], 0), 181)
            bought.append((customer + 1, book + 1, NEW_YEAR + day * DAY))
    purchases = pd.DataFrame(bought, columns=["customer_id", "book_id", "date"])
    return {
        "bookshop/authors": numbered(authors, "author_id"),
        "bookshop/books": numbered(books, "book_id"),
        "bookshop/customers": numbered(customers, "customer_id"),
        "bookshop/purchases": purchases.sort_values("date", kind="stable"),
    }


def compounds(random):
    """Each ring with each substituent. The activity is a sum of their made-up effects."""
    smiles = [substituent + ring for ring in RINGS for substituent in SUBSTITUENTS]
    aromatic = np.array([ring.islower() for ring in RINGS])
    effects = np.add.outer(aromatic, np.linspace(7, 4, len(SUBSTITUENTS))).ravel()
    ids = [f"compound-{number:03}" for number in range(len(smiles))]
    activity = random.normal(effects, 0.3).round(2)
    return {"compounds": pd.DataFrame({"id": ids, "smiles": smiles, "activity": activity})}


def numbered(table, key):
    """The table with a first column that counts its rows from 1."""
    return table.set_axis(table.index + 1).reset_index(names=key)


if __name__ == "__main__":
    random = np.random.default_rng(0)
    for make in (shoppers, cinema, bookshop, compounds):
        for name, table in make(random).items():
            path = HERE / f"{name}.csv"
            path.parent.mkdir(exist_ok=True)
            table.to_csv(path, index=False)
