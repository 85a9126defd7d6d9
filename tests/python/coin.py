import tdlab


class Coin(tdlab.Environment):
    """Each toss pays 1, and heads ends the game. It is both a model and a simulator."""

    most_tosses = tdlab.Integer(None, at_least=1)
    states = 1
    actions = 1

    def outcomes(self, state, action):
        return [(0.5, 0, 1, False), (0.5, None, 1, True)]

    def reset(self):
        self.tosses = 0
        return 0

    def step(self, action):
        self.tosses += 1
        return 0, 1, self.random.random() < 0.5, self.tosses == self.most_tosses
