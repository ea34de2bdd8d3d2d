# Where one of TensorFlow's ops says the same as a fused node, the file gets that op.

pattern: block_like(w, peephole, limit)
about: An LSTM cell or layer that TensorFlow's block ops can run, and their form of its kernel, peepholes and clip.
match: >
  LSTMCell|FusedLSTM(w=x_w, r=h_w, peephole=rows, projection=none, activation="tanh", gate_activation="sigmoid",
                     cell_clip=clip, ..., **)
where: known(dim(h_w, 0))
let:
  w: ConcatV2(x_w, h_w, 0)
  peephole: Fill([3, dim(h_w, 0)], 0.0) if rows == none else rows
  limit: clip if clip > 0 else -1
---
pattern: lstm_cell_block(block)
about: An LSTMCell that TensorFlow's LSTMBlockCell can run, and that op.
match: LSTMCell(x, h, c, b=b, peephole=rows, ..., **) and block_like(w, peephole, limit)
let:
  p: Unpack(peephole, num=3)
  block: LSTMBlockCell(x, c, h, w, p:0, p:1, p:2, b, forget_bias=0, cell_clip=limit, use_peephole=rows != none)
---
rule: export_lstm_cell
about: An LSTMCell with the usual activations and no projection is an LSTMBlockCell.
stage: export
match:
  step: lstm_cell_block(block)
replace:
  step: "[block:6, block:1]"
tests:
  - fires:
      step: LSTMCell(feed([-1, 2]), feed([-1, 3]), Mul(feed([-1, 3]), 9), weights([2, 12]), weights([3, 12]), weights([12]))
  - misses:
      step: LSTMCell(feed([-1, 2]), feed([-1, 3]), feed([-1, 3]), weights([2, 12]), weights([3, 12]), weights([12]), activation="relu")
---
pattern: gru_block(block)
about: A GRUCell that TensorFlow's GRUBlockCell can run, and that op.
match: GRUCell(x, h, x_w, h_w, b)
where: known(dim(h_w, 0))
let:
  sizes: "[2 * dim(h_w, 0), -1]"
  ws: SplitV(ConcatV2(x_w, h_w, 0), sizes, 1, num_split=2)
  bs: SplitV(b, sizes, 0, num_split=2)
  block: GRUBlockCell(x, h, ws:0, ws:1, bs:0, bs:1)
---
rule: export_gru_cell
about: A GRUCell with the usual activations, whose reset comes first, is a GRUBlockCell.
stage: export
match:
  step: gru_block(block)
replace:
  step: block:3
tests:
  - fires:
      step: GRUCell(feed([-1, 2]), feed([-1, 3]), weights([2, 9]), weights([3, 9]), weights([9]))
  - misses:
      step: GRUCell(feed([-1, 2]), feed([-1, 3]), weights([2, 9]), weights([3, 9]), weights([9]), reset_after=true)
---
pattern: lstm_block(block)
about: A forward FusedLSTM with no mask that TensorFlow's BlockLSTM can run, and that op.
match: >
  FusedLSTM(x, h_in, c_in, r=r, b=b, mask=none, peephole=rows, time_major=time_major, direction="forward", ..., **)
  and block_like(w, peephole, limit)
let:
  xs: x if time_major else Transpose(x, [1, 0, 2])
  time: 0 if time_major else 1
  steps: dim(x, time) if known(dim(x, time)) else GatherV2(Shape(x, out_type="int64"), time, 0)
  nothing: Fill([GatherV2(Shape(x), 1 - time, 0), dim(r, 0)], 0.0)
  h: nothing if h_in == none else h_in
  c: nothing if c_in == none else c_in
  p: Unpack(peephole, num=3)
  block: BlockLSTM(steps, xs, c, h, w, p:0, p:1, p:2, b, forget_bias=0, cell_clip=limit, use_peephole=rows != none)
---
rule: export_lstm_layer
about: A plain FusedLSTM is a BlockLSTM, whose last step has the final states, provided that there is a step.
stage: export
match:
  ys: lstm_block(block)
let:
  time_major: attr(ys, "time_major")
where:
  - only_read(ys, [0]) or dim(input(ys, 0), 0 if time_major else 1) > 0
replace:
  ys:0: block:6 if time_major else Transpose(block:6, [1, 0, 2])
  ys:1: StridedSlice(block:6, [-1], [0], [1], shrink_axis_mask=1)
  ys:2: StridedSlice(block:1, [-1], [0], [1], shrink_axis_mask=1)
tests:
  - fires:
      ys: FusedLSTM(feed([-1, 4, 2]), none, feed([-1, 3]), weights([2, 12]), weights([3, 12]), weights([12]), time_major=false)
  - misses:
      ys: FusedLSTM(feed([-1, 4, 2]), none, none, weights([2, 12]), weights([3, 12]), weights([12]))
