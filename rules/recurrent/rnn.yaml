# A plain recurrent step looks like any dense layer with two inputs. It becomes an RNNCell only where it recurs.

pattern: multiplied_again()
about: A value that goes on into a product, as a state does. This is quickly told, and rules out most gates.
match:
  value: _
  state: value or Select(_, value, _)
  product: MatMul(state or ConcatV2(_, state, _) or ConcatV2(state, _, _), _, **)
---
pattern: recurring_step(x, h, w, b, activation)
about: A gate whose result is its own next state.
either:
  - match:
      step: gate(x, h, w, b, activation)
      h: carried(step, _, _)
  - match:
      step: gate(x, h, w, b, activation)
      h: before or Select(_, before, _)
      before: RNNCell(_, _, x_w, h_w, b, activation=activation)
    let:
      earlier: ConcatV2(x_w, h_w, 0)
    where: w == earlier
  - match:
      step: activated(mixed(x, h, w, b), activation) and multiplied_again()
      next: activated(mixed(_, handed_on, w, b), activation)
      handed_on: step or Select(_, step, h)
    where: rank(step) == 2 and dim(step, 1) == dim(h, 1)
---
rule: rnn_cell
about: One step of BasicRNNCell or SimpleRNN.
priority: 15
match:
  h_new: (Tanh|Sigmoid|Relu|Add|AddV2|BiasAdd|MatMul|Maximum|Minimum|ClipByValue|RealDiv|Mul(...)) and recurring_step(x, h, w, b, act)
where:
  - dtype(h_new) == "float32"
replace:
  h_new: rnn_cell(x, h, w, b, activation=act)
tests:
  - fires:
      w: weights([5, 3])
      first: Tanh(MatMul(ConcatV2(feed([-1, 2]), feed([-1, 3]), 1), w))
      second: Tanh(MatMul(ConcatV2(feed([-1, 2]), first, 1), w))
  - misses:
      y: Tanh(MatMul(ConcatV2(feed([-1, 2]), feed([-1, 3]), 1), weights([5, 3])))
  - misses:   # one constant row of input stands for many
      w: weights([2, 3])
      r: weights([3, 3])
      first: RNNCell(feed([-1, 2]), feed([-1, 3]), w, r, Fill([3], 0.0))
      second: Tanh(Add(MatMul(weights([1, 2]), w), MatMul(first, r)))
