# The recurrent ops, in TensorFlow's own. These are the bodies of their functions, and the reference for their kernels.

rule: define_both_directions
about: A layer that runs both ways is two layers.
stage: define
match:
  ys: FusedLSTM|FusedGRU|FusedRNN(direction="both", ..., **)
replace:
  ys: each_direction(ys)
tests:
  - fires:
      ys: FusedGRU(feed([4, -1, 2]), feed([-1, 6]), weights([2, 18]), weights([3, 18]), weights([18]), direction="both")
  - misses:
      ys: FusedGRU(feed([4, -1, 2]), none, weights([2, 9]), weights([3, 9]), weights([9]))
---
rule: define_backward
about: A backward layer is a forward one over reversed input.
stage: define
match:
  ys: FusedLSTM|FusedGRU|FusedRNN(xs, mask=mask, direction="backward", time_major=time_major, ..., **)
replace:
  axis: "[0 if time_major else 1]"
  forward: changed(ys, x=ReverseV2(xs, axis), mask=none if mask == none else ReverseV2(mask, axis), direction="forward")
  ys: "[ReverseV2(forward:0, axis), pick(outputs(forward), range(1, len(outputs(forward))))...]"
tests:
  - fires:
      ys: FusedRNN(feed([4, -1, 2]), none, weights([2, 3]), weights([3, 3]), weights([3]), feed([4, -1], "bool"), direction="backward")
  - misses:
      ys: FusedRNN(feed([4, -1, 2]), none, weights([2, 3]), weights([3, 3]), weights([3]))
---
rule: define_lstm_by_block
about: A plain FusedLSTM is a BlockLSTM. With no steps, its final states are the first.
stage: define
match:
  ys: lstm_block(block)
replace:
  hs: ConcatV2(ExpandDims(input(block, "h_prev"), 0), StridedSlice(block:6, [-1], [0], [1], end_mask=1), 0)
  cs: ConcatV2(ExpandDims(input(block, "cs_prev"), 0), StridedSlice(block:1, [-1], [0], [1], end_mask=1), 0)
  ys:0: block:6 if attr(ys, "time_major") else Transpose(block:6, [1, 0, 2])
  ys:1: StridedSlice(hs, [-1], [0], [1], shrink_axis_mask=1)
  ys:2: StridedSlice(cs, [-1], [0], [1], shrink_axis_mask=1)
tests:
  - fires:
      ys: FusedLSTM(feed([-1, -1, 2]), none, none, weights([2, 12]), weights([3, 12]), weights([12]), peephole=weights([3, 3]))
  - misses:
      ys: FusedLSTM(feed([4, -1, 2]), none, none, weights([2, 12]), weights([3, 12]), weights([12]), feed([4, -1], "bool"))
---
rule: define_layer
about: A forward layer is a loop over its cell.
stage: define
match:
  ys: >
    FusedLSTM|FusedGRU|FusedRNN(x, h_in, c=c_in, r=r, b=b, mask=mask_in, direction="forward", time_major=time_major,
                                masked_output=mode, ..., **)
let:
  is_lstm: op(ys) == "FusedLSTM"
  masked: mask_in != none
replace:
  xs: x if time_major else Transpose(x, [1, 0, 2])
  sizes: Unpack(Shape(xs), num=3)
  loop: Loop(sizes:0)
  flags: Step(mask_in if time_major else Transpose(mask_in, [1, 0])) if masked else none
  no_h: Fill([sizes:1, dim(r, 0)], 0.0)
  h: Carry(no_h if h_in == none else h_in, Select(flags, step:0, h) if masked else step:0)
  c: >
    Carry(Fill([sizes:1, dim(b, 0) // 4], 0.0) if c_in == none else c_in, Select(flags, step:1, c) if masked else step:1)
    if is_lstm else none
  step: recast(ys, "LSTMCell" if is_lstm else "GRUCell" if op(ys) == "FusedGRU" else "RNNCell", x=Step(xs), h=h, c=c)
  idle: Carry(no_h, y) if masked and mode == "repeat" else no_h
  y: Select(flags, step:0, idle) if masked else step:0
  all: Collect(y, sizes:0)
  result: all if time_major else Transpose(all, [1, 0, 2])
  ys: "[result, Last(h), Last(c)] if is_lstm else [result, Last(h)]"
tests:
  - fires:
      ys: >
        FusedLSTM(feed([-1, 4, 2]), feed([-1, 2]), none, weights([2, 12]), weights([2, 12]), weights([12]), feed([-1, 4], "bool"),
                  projection=weights([3, 2]), time_major=false, masked_output="repeat")
  - fires:
      ys: FusedGRU(feed([-1, -1, 2]), none, weights([2, 9]), weights([3, 9]), weights([9]), rb=weights([3]), reset_after=true)
  - misses:
      ys: FusedGRU(feed([4, -1, 2]), none, weights([2, 9]), weights([3, 9]), weights([9]), direction="backward")
---
rule: define_lstm_cell_by_block
about: An LSTMCell with the usual activations and no projection is an LSTMBlockCell.
stage: define
match:
  step: lstm_cell_block(block)
replace:
  step: "[block:6, block:1]"
tests:
  - fires:
      step: LSTMCell(feed([-1, 2]), feed([-1, 3]), feed([-1, 3]), weights([2, 12]), weights([3, 12]), weights([12]), weights([3, 3]), cell_clip=0.2)
  - misses:
      step: LSTMCell(feed([-1, 2]), feed([-1, 3]), feed([-1, 3]), weights([2, 12]), weights([3, 12]), weights([12]), activation="relu")
---
rule: define_lstm_cell
about: Any LSTMCell, spelled out.
stage: define
match:
  step: LSTMCell(x, h, c, w, r, b, rows, projection, activation=act, gate_activation=gate_act, cell_clip=limit, projection_clip=h_limit)
let:
  peeps: rows != none
replace:
  z: Split(1, BiasAdd(Add(MatMul(x, w), MatMul(h, r)), b), num_split=4)
  p: Unpack(rows, num=3) if peeps else none
  input: Activate(Add(z:0, Mul(c, p:0)) if peeps else z:0, activation=gate_act)
  forget: Activate(Add(z:2, Mul(c, p:1)) if peeps else z:2, activation=gate_act)
  c_raw: Add(Mul(forget, c), Mul(input, Activate(z:1, activation=act)))
  c_new: Maximum(Minimum(c_raw, limit), -limit) if limit > 0 else c_raw
  out: Activate(Add(z:3, Mul(c_new, p:2)) if peeps else z:3, activation=gate_act)
  h_raw: Mul(out, Activate(c_new, activation=act))
  h_new: h_raw if projection == none else MatMul(h_raw, projection)
  step: "[Maximum(Minimum(h_new, h_limit), -h_limit) if h_limit > 0 and projection != none else h_new, c_new]"
tests:
  - fires:
      step: >
        LSTMCell(feed([-1, 2]), feed([-1, 2]), feed([-1, 3]), weights([2, 12]), weights([2, 12]), weights([12]), weights([3, 3]),
                 weights([3, 2]), activation="relu", gate_activation="hard_sigmoid", cell_clip=0.4, projection_clip=0.05)
  - misses:
      step: RNNCell(feed([-1, 2]), feed([-1, 3]), weights([2, 3]), weights([3, 3]), weights([3]))
---
rule: define_gru_cell_by_block
about: A GRUCell with the usual activations, whose reset comes first, is a GRUBlockCell.
stage: define
match:
  step: gru_block(block)
replace:
  step: block:3
tests:
  - fires:
      step: GRUCell(feed([-1, 2]), feed([-1, 3]), weights([2, 9]), weights([3, 9]), weights([9]))
  - misses:
      step: GRUCell(feed([-1, 2]), feed([-1, 3]), weights([2, 9]), weights([3, 9]), weights([9]), activation="relu")
---
rule: define_gru_cell
about: Any GRUCell, spelled out.
stage: define
match:
  step: GRUCell(x, h, w, r, b, rb, activation=act, gate_activation=gate_act, reset_after=after)
replace:
  a: Split(1, BiasAdd(MatMul(x, w), b), num_split=3)
  rs: Split(1, r, num_split=3)
  g: Split(1, MatMul(h, r), num_split=3) if after else none
  reset: Activate(Add(a:0, g:0 if after else MatMul(h, rs:0)), activation=gate_act)
  update: Activate(Add(a:1, g:1 if after else MatMul(h, rs:1)), activation=gate_act)
  recalled: Mul(reset, g:2 if rb == none else BiasAdd(g:2, rb)) if after else MatMul(Mul(reset, h), rs:2)
  new: Activate(Add(a:2, recalled), activation=act)
  step: Add(new, Mul(update, Sub(h, new)))
tests:
  - fires:
      step: GRUCell(feed([-1, 2]), feed([-1, 3]), weights([2, 9]), weights([3, 9]), weights([9]), weights([3]), reset_after=true)
  - fires:
      step: GRUCell(feed([-1, 2]), feed([-1, 3]), weights([2, 9]), weights([3, 9]), weights([9]), gate_activation="hard_sigmoid6")
  - misses:
      step: RNNCell(feed([-1, 2]), feed([-1, 3]), weights([2, 3]), weights([3, 3]), weights([3]))
---
rule: define_rnn_cell
about: An RNNCell, spelled out.
stage: define
match:
  step: RNNCell(x, h, w, r, b, activation=act)
replace:
  step: Activate(BiasAdd(Add(MatMul(x, w), MatMul(h, r)), b), activation=act)
tests:
  - fires:
      step: RNNCell(feed([-1, 2]), feed([-1, 3]), weights([2, 3]), weights([3, 3]), weights([3]), activation="linear")
  - misses:
      step: GRUCell(feed([-1, 2]), feed([-1, 3]), weights([2, 9]), weights([3, 9]), weights([9]))
