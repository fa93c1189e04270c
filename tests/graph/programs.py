"""Writes random programs, as Python source. Each line runs as it is written, which tells its shape and dtype."""

import random
from types import SimpleNamespace

import numpy as np

import sorus as ms
from sorus import nn, ops

FLOATS = (ms.float32, ms.float64, ms.float16)
UNARY = (
    "ops.tanh({})", "ops.sin({})", "ops.relu({})", "ops.sigmoid({})", "ops.silu({})", "ops.abs({})", "(-{})",
    "({} * c)", "(c - {})", "({} + 0.5)", "({} / 3)", "ops.exp(-ops.abs({}))", "ops.sqrt(ops.abs({}) + 1)",
    "{}.clamp(-1, 2)",
)  # fmt: skip
BINARY = (
    "({} + {})", "({} - {})", "({} * ops.cos({}))", "({} * {})", "ops.maximum({}, {})", "({} / (ops.abs({}) + 1))",
)  # fmt: skip
MOST_ELEMENTS = 80_000
MOST_FLUSHES = 4
NOT_AN_INDEX = 10**6


class Program:
    """`program(s, x, y, i, j, c, k)` takes a state, two tensors, two ints below 2, a float and a tensor of indices."""

    def __init__(self, seed):
        self.seed = seed
        rng = random.Random(seed)
        low, high = rng.choices([(2, 6), (20, 44), (182, 200)], [55, 42, 3])[0]
        rows = 2 * rng.randint(low // 2, high // 2)
        self.shape = (rows, rows if rng.random() < 0.5 else rng.randint(low, high))
        self.optimizer = rng.choice(["Adam", "Adam", "AdamWeightDecay", "Momentum", "SGD"])
        self.may_fail = rng.random() < 0.25
        self.source = _Writer(self, rng).write()

    def function(self):
        names = {"ms": ms, "np": np, "ops": ops}
        exec(compile(self.source, f"<program {self.seed}>", "exec"), names)
        return names["program"]

    def _draw(self, rng, *shape):
        return rng.standard_normal(shape or self.shape, np.float32)

    def new_state(self):
        rng = np.random.default_rng(self.seed)
        s = SimpleNamespace(array=self._draw(rng), t=ms.Tensor(self._draw(rng)), kept=ms.Tensor(self._draw(rng)))
        s.shared = ms.Tensor.from_numpy(s.array)
        s.p, s.q = (ms.Parameter(self._draw(rng), name=name) for name in "pq")
        s.bias = ms.Parameter(self._draw(rng, self.shape[1]), name="bias")
        s.kernel = ms.Parameter(self._draw(rng, 2, 2, 3, 3) / 4, name="kernel")
        s.row = s.t[1]
        s.weights = (s.p, s.q, s.bias, s.kernel)
        momentum = {"momentum": 0.9} if self.optimizer in ("Momentum", "SGD") else {}
        s.optimizer = getattr(nn, self.optimizer)(s.weights, learning_rate=0.01, **momentum)
        return s

    def arguments(self, call):
        rng = np.random.default_rng([self.seed, call])
        indices = rng.integers(-2, 2, 3)
        if self.may_fail and rng.random() < 0.35:
            indices[rng.integers(3)] = NOT_AN_INDEX
        i, j = rng.integers(0, 2, 2).tolist()
        x, y = ms.Tensor(self._draw(rng)), ms.Tensor(self._draw(rng))
        return x, y, i, j, float(rng.uniform(-1.5, 1.5)), ms.Tensor(indices)


class _Writer:
    def __init__(self, program, rng):
        self.program, self.rng = program, rng
        x, y, i, j, c, _ = program.arguments(0)
        self.names = {"ms": ms, "np": np, "ops": ops, "s": program.new_state()}
        self.names |= {"x": x, "y": y, "i": i, "j": j, "c": c, "k": ms.Tensor([0, -1, 1])}
        self.pool = ["s.p", "s.q", "s.bias", "s.t", "s.row", "s.kept", "x", "y"]
        self.pool += ["s.shared"] * (rng.random() < 0.3)
        self.read_only = set()
        self.arrays = ["s.array"]
        self.lines = []
        self.count = self.flushes = self.depth = 0
        # The Python after a failed op runs on until the flush, and what it does outside tensors cannot be undone.
        self.may_have_failed = False

    def write(self):
        kinds = {
            self.elementwise: 10, self.view: 6, self.reduction: 3, self.product: 4, self.convolution: 1.5,
            self.coarse: 2, self.movement: 2, self.twins: 2, self.crossed: 2, self.siblings: 2, self.mixed: 2,
            self.draw: 1, self.write_in_place: 5, self.write_by_index: 1.5, self.shift: 1.5, self.replace: 2,
            self.lookup: 3 if self.program.may_fail else 1, self.step: 1, self.gradient: 1.5, self.branch: 0.7,
            self.host: 2, self.drop: 2, self.doomed_write: 4 * self.program.may_fail,
        }  # fmt: skip
        weights = [weight * self.rng.choice([0.2, 1, 1, 3]) for weight in kinds.values()]
        for statement in self.rng.choices(list(kinds), weights, k=self.rng.randint(4, 24)):
            statement()
        made = [name for name in self.pool if name.startswith("v")]
        share = self.rng.choice([0.1, 0.3, 0.7])
        results = [name for name in made[:-1] if self.rng.random() < share] + made[-1:]
        # A sum reads a value without keeping it.
        results += [f"{name}.float().sum()" for name in made if name not in results and self.rng.random() < 0.5]
        body = [*self.lines, f"return [{', '.join(results)}]"]
        return "def program(s, x, y, i, j, c, k):\n" + "".join(f"    {line}\n" for line in body)

    def value(self, expression):
        return eval(expression, self.names)

    def emit(self, *lines):
        exec("\n".join(lines), self.names)
        self.lines += lines

    def fresh(self, prefix="v"):
        self.count += 1
        return f"{prefix}{self.count}"

    def let(self, expression):
        name = self.fresh()
        self.emit(f"{name} = {expression}")
        if self.names[name].size <= MOST_ELEMENTS:
            self.pool.append(name)
        return name

    def pick(self, suits=lambda tensor: True, writable=False):
        """A variable, most likely a recent one. `s.p` suits every test that is made here."""
        names = [name for name in self.pool if suits(self.value(name)) and not (writable and name in self.read_only)]
        return names[-min(len(names), self.rng.randint(1, 3))] if self.rng.random() < 0.55 else self.rng.choice(names)

    def real(self, suits=lambda tensor: True):
        name = self.pick(suits)
        return name if self.value(name).dtype in FLOATS else f"{name}.float()"

    def matrix(self):
        name = self.pick(lambda tensor: tensor.ndim == 2 and min(tensor.shape) > 1)
        return name if self.value(name).dtype is ms.float32 else f"{name}.float()"

    def fitting(self, shape):
        """An expression that broadcasts to `shape`."""

        def fits(tensor):
            sizes = zip(tensor.shape[::-1], shape[::-1], strict=False)
            return tensor.ndim <= len(shape) and all(size in (1, wanted) for size, wanted in sizes)

        if any(fits(self.value(name)) for name in self.pool):
            return self.real(fits)
        return f"ops.sin(ops.arange({int(np.prod(shape))}) * c).reshape({shape})"

    def chain(self, expression, least=1):
        shape = self.value(expression).shape
        for _ in range(self.rng.randint(least, 3)):
            roll = self.rng.random()
            if roll < 0.5:
                expression = self.rng.choice(UNARY).format(expression)
            elif roll < 0.9:
                expression = self.rng.choice(BINARY).format(*self.rng.sample([expression, self.fitting(shape)], 2))
            else:
                other = self.rng.choice(["c", self.fitting(shape)])
                expression = f"ops.select({self.fitting(shape)} > 0.25, {expression}, {other})"
        return expression

    def view_of(self, name):
        shape = self.value(name).shape
        choices = ["{}.reshape(-1)", "{}[...]", "ops.stop_gradient({})"] + ["{}[None]"] * (len(shape) < 4)
        if shape and shape[0] > 1:
            choices += ["{}[i]", "{}[j]", "{}[1:]", "{}[::2]", "{}[::-1]", f"{{}}[i : i + {shape[0] - 1}]"]
            choices += ["{}.split(1)[j]"] * (shape[0] < 8)
        if len(shape) > 1:
            choices += ["{}.T", "{}.swapaxes(0, -1)", "{}.T.reshape(-1)", f"{{}}.T.reshape({shape})"]
            choices += [f"{{}}.reshape({shape[::-1]})"]
            choices += ["{}[..., j]", "{}[..., 1:]", "{}[..., ::-2]"] * (shape[-1] > 1)
        return self.rng.choice(choices).format(name)

    def target(self):
        name = self.pick(lambda tensor: tensor.dtype in FLOATS, writable=True)
        self.flushes += name == "s.shared"
        return self.view_of(name) if self.rng.random() < 0.6 else name

    def elementwise(self):
        self.let(self.chain(self.real()))

    def view(self):
        source = self.pick()
        tensor = self.value(source)
        roll = self.rng.random()
        if roll < 0.1 and tensor.ndim < 4:
            self.read_only.add(self.let(f"ops.broadcast_to({source}, {(2, *tensor.shape)})"))
        elif roll < 0.15:
            self.read_only.add(self.let(f"ms._core.as_strided(s.t, ({self.program.shape[0]}, 2), (1, 1), i)"))
        else:
            name = self.let(self.view_of(source))
            if source in self.read_only:
                self.read_only.add(name)

    def reduction(self):
        source = self.chain(self.real(lambda tensor: tensor.ndim > 0), 0)
        rank = self.value(source).ndim
        axes = self.rng.choice([None, *(tuple(self.rng.sample(range(rank), self.rng.randint(1, rank))),) * 3])
        kind = self.rng.choice(["sum", "mean", "mean", "amax", "amin"])
        self.let(f"ms._core.{kind}({source}, {axes}, {self.rng.random() < 0.5})")

    def followed(self, head):
        """Elementwise ops on a result, which may also have a name, and so other readers."""
        self.let(self.chain(self.let(head) if self.rng.random() < 0.4 else head))

    def product(self):
        left = self.matrix()
        shape = self.value(left).shape
        right = f"ops.broadcast_to({self.fitting(shape)}, {shape}).float()"
        heads = [f"({left} @ {right}.T / {shape[1]})", f"({left}.T @ ops.tanh({right}))"]
        if shape[1] == self.program.shape[1]:
            heads += [f"ops.dense({left}, s.p)", f"ops.dense({left}, s.q, s.t[:, j])"]
        small = [head for head in heads if max(shape) ** 2 <= MOST_ELEMENTS]
        if small:
            self.followed(self.rng.choice(small))

    def convolution(self):
        image = self.pick(lambda t: t.shape == self.program.shape or (t.ndim == 4 and t.shape[1] == 2))
        shape = self.value(image).shape
        image = f"{image}.float()" + (f".reshape(1, 2, {shape[0] // 2}, -1)" if len(shape) == 2 else "")
        bias = self.rng.choice(["None", "s.bias[:2]"])
        self.followed(f"ops.conv2d({image}, s.kernel, {bias}, {self.rng.choice([1, 1, 2])}, 'same')")

    def coarse(self):
        source = self.real(lambda tensor: tensor.ndim > 0)
        axis = self.rng.randrange(self.value(source).ndim)
        heads = [f"ops.{name}({source}, {axis})" for name in ("softmax", "log_softmax", "cumsum")]
        self.followed(self.rng.choice([*heads, f"ms._core.layer_norm({source}, None, None, {axis}, 1e-2)"]))

    def movement(self):
        source = self.real(lambda tensor: 0 < tensor.ndim < 4)
        forms = ["ops.cat([{0}, -{0}], -1)", "ops.stack([{0}, {0}])", "ops.pad({0}, (1, 2))", "{0}.copy()"]
        self.let(self.rng.choice([*forms, "ops.flip({0}, (0,))"]).format(source))

    def twins(self):
        """One expression twice, on one tensor or on two parts of it."""
        source = self.real(lambda tensor: tensor.ndim > 0 and tensor.shape[0] > 1)
        form = self.rng.choice([*UNARY, "{}.sum()", "{}.copy()"])
        parts = self.rng.choice([("", ""), ("", ""), ("[i]", "[j]"), ("[1:]", "[:-1]")])
        first, second = (form.format(source + part) for part in parts)
        if self.rng.random() < 0.5:
            first, second = self.let(first), self.let(second)
        self.let(f"{first} + 2 * {second}")

    def crossed(self):
        """An op that reads one value in two orders."""
        matrix = self.matrix()
        source = self.let(self.chain(matrix) if self.rng.random() < 0.7 else f"{matrix} @ ops.eye({matrix}.shape[1])")
        rows, columns = self.value(source).shape
        other = self.rng.choice(["[::-1]", "[i]", "[:, :1]"] + [".T"] * (rows == columns))
        self.let(self.rng.choice(BINARY).format(source, source + other))
        self.forget(source)

    def siblings(self):
        """Two results of one region, both of which read a value that then dies."""
        source = self.let(f"ops.cumsum({self.real(lambda tensor: tensor.ndim > 0)}, 0)")
        first = self.let(self.chain(source))
        self.let(self.rng.choice(BINARY).format(first, source))
        self.forget(source)

    def mixed(self):
        source = self.real()
        other = self.fitting(self.value(source).shape)
        forms = [
            "{0}.half()", "{0}.astype(ms.float64) * c", "({0} > {1})", "({0} > 0).int() * 3 + i", "{0}.float()",
            "({0} * 4).clamp(-99, 99).long() % 5", "({0}.half() * {1}).float()", "({0} < c) & ({1} > 0)",
            "({0}.astype(ms.bfloat16) + 1).float()", "({0} > 0) * {1}", "({0} > c).sum()",
        ]  # fmt: skip
        self.let(self.rng.choice(forms).format(source, other))

    def draw(self):
        source = self.real(lambda tensor: tensor.ndim > 0)
        forms = ["ops.dropout({0}, 0.3)", "{0} + ops.randn({0}.shape)", "ops.rand({0}.shape) - ops.rand({0}.shape)"]
        self.let(self.rng.choice(forms).format(source))

    def write_in_place(self):
        target = self.target()
        value = self.chain(self.fitting(self.value(target).shape), 0)
        forms = ["{0}[...] = {1}", "{0}.add_({1})", "{0}.mul_(ops.cos({1}))", "{0}.copy_({1})", "{0}.fill_(c)"]
        self.emit(self.rng.choice(forms).format(target, value))

    def write_by_index(self):
        target = self.target()
        shape = self.value(target).shape
        if shape and shape[0] > 1:
            forms = [f"{target}[[1, 0]] = {self.fitting(shape[1:])}", f"{target}[k] = {self.fitting(shape[1:])}"]
            line = self.rng.choice([*forms, f"{target}[k] += c", f"{target}[{target} > c] = 0.5"])
            self.may_have_failed |= "[k]" in line and self.program.may_fail
            self.emit(line)

    def shift(self):
        target = self.target()
        shape = self.value(target).shape
        if shape and shape[0] > 1:
            forms = ["{0}[1:] = {0}[:-1]", "{0}[:-1] += {0}[1:]", "{0}[i] = {0}[j]", "{0}[...] = {0}[::-1]"]
            forms += ["{0}[...] = {0}.T"] * (shape == shape[::-1])
            self.emit(self.rng.choice(forms).format(target))

    def replace(self):
        weight = self.rng.choice(["s.p", "s.q"])
        value = self.rng.choice([weight, "s.q", "s.kept", "x"])
        value = f"{self.chain(value, 0)}.float()"
        forms = ["ops.assign({0}, {1})", "ops.assign_sub({0}, 0.1 * {1})", "{0}.set_data({1})"]
        forms += ["s.kept = ops.tanh({1})", "s.kept = {1}.copy()"] * (not self.may_have_failed)
        self.emit(self.rng.choice(forms).format(weight, value))

    def lookup(self):
        matrix = self.matrix()
        forms = ["{0}[k]", "ops.gather({0}, k, 1)", "ops.cross_entropy({0}[[0, 1, 0]], k.abs() // 2)"]
        self.may_have_failed |= self.program.may_fail
        self.let(self.rng.choice(forms).format(matrix))

    def doomed_write(self):
        """If the lookup fails, undoing the write is all that still needs the weight's old value."""
        weight = self.rng.choice(["s.p", "s.q"])
        self.may_have_failed = True
        self.let(f"ops.sin({weight})[k]")
        self.emit(f"ops.assign({weight}, x * c)")

    def step(self):
        gradients = [f"{self.chain(weight, 0)}.float()" for weight in ("s.q", "s.p", "s.bias", "s.kernel")]
        self.emit(f"s.optimizer(({', '.join(gradients)}))")

    def gradient(self):
        argument, function = self.real(), self.fresh("f")
        parameter = self.fresh("a")
        outer = self.lines, list(self.pool)
        self.names[parameter] = self.value(argument).copy()
        self.lines, self.depth = [], self.depth + 1
        self.pool.append(parameter)
        kinds = [self.elementwise] * 3 + [self.view, self.reduction, self.product, self.convolution, self.coarse]
        kinds += [self.twins, self.crossed, self.draw, self.write_in_place, self.lookup, self.movement]
        for statement in self.rng.choices(kinds + [self.gradient] * 3 * (self.depth < 2), k=self.rng.randint(1, 4)):
            statement()
        loss = f"return ops.sin({self.pool[-1]}.float()).sum() + ({self.chain(parameter)} * {parameter}).float().mean()"
        body = [f"def {function}({parameter}):", *(f"    {line}" for line in (*self.lines, loss))]
        (self.lines, self.pool), self.depth = outer, self.depth - 1
        self.emit(*body)
        if self.depth or self.rng.random() < 0.5:
            self.let(f"ms.grad({function})({argument})")
        else:
            gradients = self.fresh("g")
            self.emit(f"{gradients} = ms.grad({function}, None, s.weights)({argument})")
            self.let(f"{gradients}[{self.rng.randrange(4)}]")
            self.emit(f"s.optimizer({gradients})", f"del {gradients}")

    def branch(self):
        if self.flushes >= MOST_FLUSHES:
            return
        self.flushes += 1
        test, source, name = self.real(), self.real(), self.fresh()
        taken, other = (self.rng.choice(UNARY).format(source) for _ in range(2))
        if self.rng.random() < 0.7:
            self.emit(
                f"if ({test} > 0).float().mean() > 0.51:", f"    {name} = {taken}", "else:", f"    {name} = {other}"
            )
        else:
            self.emit(f"{name} = ms.Tensor(i)", f"while {name} < 2:", f"    {name} = {name} + 1", "    s.row.mul_(c)")
            self.flushes += 2
        self.pool.append(name)

    def host(self):
        """NumPy reads and writes memory that tensors share."""
        array, roll = self.rng.choice(self.arrays), self.rng.random()
        if roll < 0.3 and self.flushes < MOST_FLUSHES:
            self.flushes += 2
            name = self.fresh("n")
            source = self.pick(lambda tensor: tensor.dtype is ms.float32 and tensor.ndim > 0, writable=True)
            self.emit(f"{name} = {source}.asnumpy()")
            self.arrays.append(name)
        elif roll < 0.6 and not self.may_have_failed:
            self.emit(self.rng.choice(["{0}[...] = np.cos({0})", "{0}[-1] += c"]).format(array))
        else:
            self.let(self.rng.choice(["ms.Tensor({})", "ms.Tensor.from_numpy({})", "ms.Tensor({}) * c"]).format(array))

    def drop(self):
        self.forget(self.rng.choice(self.pool))

    def forget(self, name):
        if name.startswith("v") and name in self.pool:
            self.pool.remove(name)
            self.emit(f"del {name}")
