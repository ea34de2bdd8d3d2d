# What `where` makes of the unknown, and what the engine refuses. `make test` runs these.

rule: unknown_is_not_true
match:
  y: Neg(x)
where: dim(x, 0) > 1
replace:
  y: Sub(0, x)
tests:
  - fires:
      y: Neg(feed([2]))
  - misses:
      y: Neg(feed([-1]))
  - misses:
      y: Neg(feed(none))
---
rule: nor_is_its_negation
match:
  y: Neg(x)
where: not (dim(x, 0) == 1)
replace:
  y: Sub(0, x)
tests:
  - fires:
      y: Neg(feed([2]))
  - misses:
      y: Neg(feed([-1]))
---
rule: a_true_side_decides_an_or
match:
  y: Neg(x)
where: dim(x, 0) == 2 or dim(x, 1) == 2
replace:
  y: Sub(0, x)
tests:
  - fires:
      y: Neg(feed([-1, 2]))
  - misses:
      y: Neg(feed([-1, 3]))
---
rule: a_free_size_equals_itself
match:
  y: Sub(a, b)
where: dim(a, 0) == dim(b, 0)
replace:
  y: AddV2(a, Neg(b))
tests:
  - fires:
      x: feed([-1])
      y: Sub(x, Exp(x))
  - misses:
      y: Sub(feed([-1]), feed([-1]))
---
rule: a_replacement_needs_all_to_be_known
match:
  y: Mean(x, 0)
where: rank(x) == 1
replace:
  y: RealDiv(Sum(x, 0), dim(x, 0))
tests:
  - fires:
      y: Mean(feed([4]), 0)
  - misses:
      y: Mean(feed([-1]), 0)
---
rule: operators
match:
  y: Neg(x)
where:
  - 1 + 2 * 3 == 7 and 7 // 2 == 3 and 7 % 4 == 3 and 7 / 2 == 3.5 and -7 // 2 == -4
  - shape(x) * 2 == [4, 6] and shape(x)[-1] in [3, 5] and shape(x) <= [2, 9]
  - (1 if rank(x) == 2 else 0) != 0 and dtype(x) == "float32" and op(y) =~ "^N"
  - attr(y, "T") == "float32" and name(y) == "y" and input(y, 0) == x
replace:
  y: Sub(0, x)
tests:
  - fires:
      y: Neg(feed([2, 3]))
  - misses:
      y: Neg(feed([3, 2]))
---
rule: numbers_take_the_fitting_dtype
match:
  y: Add(x, x)
replace:
  y: Mul(2, x)
tests:
  - fires:
      x: feed([3], "int64")
      y: Add(x, x)
  - fires:
      x: feed([3], "float64")
      y: Add(x, x)
  - misses:
      y: Add(feed([3]), feed([3]))
---
rule: another_shape_is_refused
match:
  y: Mul(x, 1)
replace:
  y: x
tests:
  - fires:
      y: Mul(feed([3]), [1, 1, 1])
  - misses:
      y: Mul(feed([1]), [1, 1, 1])
---
rule: another_dtype_is_refused
match:
  y: Cast(x)
replace:
  y: x
tests:
  - fires:
      y: Cast(feed([3]), DstT="float32")
  - misses:
      y: Cast(feed([3]), DstT="float64")
---
rule: a_cycle_is_refused
match:
  first: Square(x)
  second: Sub(x, other)
replace:
  first: Mul(x, AddV2(second, other))
tests:
  - fires:
      x: feed([3])
      y: Square(x)
      z: Sub(x, feed([3]))
  - misses:
      x: feed([3])
      y: Sub(x, Relu(Square(x)))
---
rule: an_inner_value_read_from_outside_stays
match:
  y: Neg(Sub(a, b))
replace:
  y: Sub(b, a)
tests:
  - fires:
      inner: Sub(feed([3]), feed([3]))
      y: Neg(inner)
      z: Exp(inner)
  - misses:
      y: Neg(Add(feed([3]), feed([3])))
---
rule: a_value_stays_in_its_branch
match:
  y: ZerosLike(x)
replace:
  y: Fill(shape(x), 0.0)
tests:
  - fires:
      y: ZerosLike(feed([3]))
  - misses:
      sides: Switch(feed([3]), feed([], "bool"))
      y: Relu(Merge(ZerosLike(sides:0), Exp(sides:1)))
---
rule: loops_are_matched_in_the_scan_form
match:
  total: Carry(first, AddV2(total, Step(xs)))
where: steps(total) == dim(xs, 0) and invariant(first) and readers(total) == 2
replace:
  Last(total): AddV2(first, Sum(xs, 0))
tests:
  - fires:
      xs: feed([-1, -1, 3])
      loop: Loop(GatherV2(Shape(xs), 0, 0))
      sum: Carry(feed([-1, 3]), next)
      next: AddV2(Step(xs), sum)
      y: Last(sum)
  - misses:
      loop: Loop(feed([], "int32"))
      sum: Carry(feed([3]), AddV2(Step(feed([-1, 3])), sum))
      y: Last(sum)
---
rule: fuse_takes_what_is_not_matched_as_inputs
match:
  y: Tanh(BiasAdd(MatMul(Mul(x, 2), w), b))
replace:
  y: fuse("Layer", gain=2.0)
tests:
  - fires:
      y: Tanh(BiasAdd(MatMul(Mul(feed([-1, 3]), 2), weights([3, 4])), feed([4])))
  - misses:
      y: Tanh(MatMul(feed([-1, 3]), weights([3, 4])))
---
rule: fuse_is_told_its_inputs
match:
  y: Sub(Exp(a), Mul(b, k))
replace:
  y: fuse("Told", inputs=[b, a])
tests:
  - fires:
      y: Sub(Exp(feed([3])), Mul(feed([3]), weights([3])))
  - fires:
      y: Sub(Exp(feed([3])), Mul(weights([3]), feed([3])))
  - misses:
      y: Sub(Exp(feed([3])), Mul(feed([3]), feed([3])))
---
rule: fuse_keeps_all_outputs_of_a_node
match:
  halves: Split(0, Exp(x), num_split=2)
replace:
  halves: fuse("Halves")
tests:
  - fires:
      s: Split(0, Exp(feed([4])), num_split=2)
      y: Sub(s:1, s:0)
  - misses:
      s: Split(0, feed([4]), num_split=2)
---
rule: fuse_leaves_stateful_ops_where_they_are
match:
  y: Neg(_(_, **))
replace:
  y: fuse("Pair")
tests:
  - fires:
      y: Neg(Exp(feed([3])))
  - misses:
      y: Neg(RandomUniform([3], dtype="float32"))
---
# These are large enough to be cut and joined without copies.
rule: large_weights_that_are_cut_and_joined_again
match:
  y: MatMul(x, w)
where: const(w) and dim(w, 1) == 48
let:
  thirds: Split(-1, w, num_split=3)
  turned: ConcatV2(thirds:2, thirds:0, thirds:1, 1)
  rows: SplitV(turned, [7, 0, -1], -2, num_split=3)
  again: ConcatV2(rows:0, rows:1, rows:2, 0)
  whole: ConcatV2(Slice(again, [0, 16], [-1, 32]), Slice(again, [0, 0], [-1, 16]), 1)
replace:
  y: >
    ConcatV2(MatMul(x, Slice(whole, [0, 0], [-1, 21])),
             AddV2(MatMul(Slice(x, [0, 0], [-1, 30]), Slice(whole, [0, 21], [30, -1])),
                   MatMul(Slice(x, [0, 30], [-1, -1]), Slice(Neg(Neg(whole)), [30, 21], [-1, -1]))), 1)
tests:
  - fires:
      y: MatMul(feed([2, 70]), weights([70, 48]))
  - misses:
      y: MatMul(feed([2, 70]), feed([70, 48]))
