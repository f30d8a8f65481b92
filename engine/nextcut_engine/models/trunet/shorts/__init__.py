"""TruNet for shorts: passages of a requested length that stand alone and are worth watching.

1. The `ban` says of each sentence whether a short begins, ends or goes on there.
2. `proposals` lists the likely passages, with the chance that each matches a true one.
3. In `scoring`, the FF-LSTM reads their `sentences`, and corrects those chances.
4. `shorts_ranking`, beside this package, runs these steps, and gives each proposal one score.
5. `selection` picks passages that neither overlap nor say the same.

Where nobody speaks, the film BAN's boundaries take the first step's place, and there is no third.
"""
