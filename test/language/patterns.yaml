# Each form of pattern, on a graph that it must fit and one that it must not. `make test` runs these.

rule: both_orders_with_backtracking
about: Only the second order of the inner Mul lets the outer one fit.
match:
  y: Add(Mul(a, b), Mul(Neg(c), a))
replace:
  y: Mul(a, Sub(b, c))
tests:
  - fires:
      p: feed([-1, 3])
      y: Add(Mul(p, Neg(feed([3]))), Mul(feed([-1, 3]), p))
  - misses:
      y: Add(Mul(feed([3]), feed([3])), Mul(Neg(feed([3])), feed([3])))
---
rule: order_matters_elsewhere
match:
  y: Sub(x, Neg(z))
replace:
  y: AddV2(x, z)
tests:
  - fires:
      y: Sub(feed([3]), Neg(feed([3])))
  - misses:
      y: Sub(Neg(feed([3])), feed([3]))
---
rule: a_failed_condition_backtracks
match:
  y: Mul(x, k)
where: const(k)
replace:
  y: RealDiv(x, Reciprocal(k))
tests:
  - fires:
      y: Mul(weights([3], 1), feed([3]))
  - fires:
      y: Mul(feed([3]), weights([3], 1))
  - misses:
      y: Mul(feed([3]), feed([3]))
---
rule: a_refusal_backtracks
match:
  y: Maximum(x, k)
replace:
  y: Neg(Minimum(Neg(x), 0 - uniform(k)))
tests:
  - fires:
      y: Maximum([2.0, 2.0], feed([2]))
  - misses:
      y: Maximum([2.0, 3.0], feed([2]))
---
rule: identity_is_looked_through
match:
  y: Sub(Exp(x), Neg(x))
replace:
  y: AddV2(Exp(x), x)
tests:
  - fires:
      x: feed([3])
      y: Sub(Identity(Identity(Exp(Identity(x)))), Identity(Neg(x)))
  - misses:
      x: feed([3])
      y: Sub(StopGradient(Relu(Exp(x))), Neg(x))
---
rule: a_name_takes_an_equal_constant
match:
  y: Add(Mul(a, k), Mul(b, k))
replace:
  y: Mul(Add(a, b), k)
tests:
  - fires:
      y: Add(Mul(feed([3]), 3), Mul(feed([3]), 3))
  - misses:
      y: Add(Mul(feed([3]), 3), Mul(feed([3]), 4))
---
rule: a_number_fits_a_filled_constant
match:
  y: Pow(x, 2)
where: shape(y) == shape(x)
replace:
  y: Square(x)
tests:
  - fires:
      y: Pow(feed([-1, 2]), [2, 2])
  - fires:
      y: Pow(feed([3], "int32"), Add(1, 1))
  - misses:
      y: Pow(feed([2]), [2, 3])
  - misses:
      y: Pow(feed([2]), feed([2]))
---
rule: a_fraction_fits_as_float32
match:
  y: Mul(x, 0.1)
replace:
  y: RealDiv(x, 10)
tests:
  - fires:
      y: Mul(feed([3]), 0.1)
  - misses:
      y: Mul(feed([3]), 0.1001)
---
rule: a_list_binds_its_items
match:
  y: Transpose(Transpose(x, [1, 0]), [first, _])
where: first == 1
replace:
  y: x
tests:
  - fires:
      y: Transpose(Transpose(feed([-1, -1]), [1, 0]), [1, 0])
  - misses:
      y: Transpose(Transpose(feed([2, 2]), [1, 0]), [0, 1])
---
rule: either_op_and_op_patterns
match:
  y: Abs(/Relu6?/(x) or Exp|Sigmoid(x))
replace:
  y: input(y, 0)
tests:
  - fires:
      y: Abs(Relu6(feed([3])))
  - fires:
      y: Abs(Sigmoid(feed([3])))
  - misses:
      y: Abs(LeakyRelu(feed([3])))  # the pattern must fit the whole name
---
rule: any_op_and_both_patterns
match:
  y: Neg(Neg(inner and _(_, _)))
replace:
  y: inner
tests:
  - fires:
      y: Neg(Neg(Sub(feed([3]), 1)))
  - misses:
      y: Neg(Neg(Exp(feed([3]))))
---
rule: an_unnamed_attr_is_at_its_default
match:
  y: Neg(MatMul(x, w))
replace:
  y: MatMul(x, Neg(w))
tests:
  - fires:
      y: Neg(MatMul(feed([-1, 3]), weights([3, 3])))
  - misses:
      y: Neg(MatMul(feed([-1, 3]), weights([3, 3]), transpose_b=true))
---
rule: attrs_are_fixed_freed_or_bound
match:
  y: Neg(product)
  product: MatMul(x, w, transpose_a=true, transpose_b=flip, grad_a=_)
replace:
  y: MatMul(Neg(x), w, transpose_a=true, transpose_b=flip)
tests:
  - fires:
      y: Neg(MatMul(feed([3, -1]), weights([4, 3]), transpose_a=true, transpose_b=true, grad_a=true))
  - fires:
      y: Neg(MatMul(feed([3, -1]), weights([3, 4]), transpose_a=true))
  - misses:
      y: Neg(MatMul(feed([3, 3]), weights([3, 4])))
---
rule: any_other_inputs_and_attrs
match:
  y: Neg(sum)
  sum: Sum(x, ..., **)
replace:
  y: changed(sum, [Neg(x)])
tests:
  - fires:
      y: Neg(Sum(feed([-1, 3]), 1, keep_dims=true))
  - misses:
      y: Neg(Max(feed([-1, 3]), 1))
---
rule: any_number_of_inputs
match:
  y: ConcatV2(ConcatV2(parts..., axis), last, axis)
replace:
  y: ConcatV2(parts..., last, axis)
tests:
  - fires:
      y: ConcatV2(ConcatV2(feed([1]), feed([2]), feed([3]), 0), feed([-1]), 0)
  - misses:
      y: ConcatV2(ConcatV2(feed([2, 1]), feed([2, 2]), 1), feed([1, 3]), 0)
---
rule: outputs_by_number
match:
  halves: Split(axis, x, num_split=2)
  y: ConcatV2(halves:0, halves:1, axis)
replace:
  y: x
tests:
  - fires:
      s: Split(0, feed([4]), num_split=2)
      y: ConcatV2(s:0, s:1, 0)
  - misses:
      s: Split(0, feed([4]), num_split=2)
      y: ConcatV2(s:1, s:0, 0)
---
rule: an_output_binds_its_number
match:
  y: Neg(Unpack(x, num=_):k)
replace:
  y: GatherV2(Neg(x), k, 0)
tests:
  - fires:
      rows: Unpack(feed([3, -1]), num=3)
      y: Neg(rows:2)
  - misses:
      rows: Unpack(feed([-1, 3]), num=3, axis=1)
      y: Neg(rows:2)
---
rule: two_roots_share_an_input
match:
  high: Maximum(a, b)
  low: Minimum(a, b)
replace:
  low: Sub(AddV2(a, b), high)
tests:
  - fires:
      a: feed([3])
      b: feed([3])
      y: Maximum(a, b)
      z: Minimum(b, a)
  - misses:
      a: feed([3])
      y: Maximum(a, feed([3]))
      z: Minimum(a, feed([3]))
---
rule: different_lines_are_different_nodes
match:
  y: Add(first, second)
  first: Exp(x)
  second: Exp(x)
replace:
  y: Mul(first, 2)
tests:
  - fires:
      x: feed([3])
      y: Add(Exp(x), Exp(x))
  - misses:
      e: Exp(feed([3]))
      y: Add(e, e)
---
pattern: negated_or_not(x, sign)
either:
  - match: Neg(negated_or_not(x, inner))
    let: {sign: 0 - inner}
  - match: x
    let: {sign: 1}
---
rule: a_pattern_uses_itself
match:
  y: Neg(negated_or_not(Exp(x), sign))
replace:
  y: Mul(Exp(x), 0 - sign)
tests:
  - fires:
      y: Neg(Neg(Neg(Neg(Exp(feed([3]))))))
  - misses:
      y: Neg(Neg(Relu(feed([3]))))
---
rule: long_form
nodes: {x: {}, neg: {op: Neg}, y: {op: Relu}}
edges: [[x, neg], [neg, y, {out: 0, in: 0}]]
replace:
  y: Neg(Minimum(x, 0))
tests:
  - fires:
      y: Relu(Neg(feed([-1])))
  - misses:
      y: Neg(Relu(feed([-1])))
---
rule: long_form_edge_fits_any_input
nodes:
  zeros: {op: ZerosLike}
  y: {op: [Add, AddV2, Sub], name: ^y$}
edges: [[zeros, y]]
replace:
  y: changed(y, [Mul(input(y, 0), 1), Mul(input(y, 1), 1)])
tests:
  - fires:
      y: Sub(feed([3]), ZerosLike(feed([3])))
  - fires:
      y: Sub(ZerosLike(feed([3])), feed([3]))
  - misses:
      z: Sub(ZerosLike(feed([3])), feed([3]))
---
rule: long_form_ports_and_attrs
nodes:
  flip: {op: Neg}
  y: {op: MatMul, transpose_b: true}
edges: [[flip, y, {in: 1}]]
replace:
  y: Neg(MatMul(input(y, 0), input(flip, 0), transpose_b=true))
tests:
  - fires:
      y: MatMul(feed([2, 3]), Neg(feed([4, 3])), transpose_b=true)
  - misses:
      y: MatMul(Neg(feed([2, 3])), feed([4, 3]), transpose_b=true)
  - misses:
      y: MatMul(feed([2, 3]), Neg(feed([3, 4])))
---
pattern: two_terms(a, b)
match: Add(a, b)
---
rule: a_second_call_on_one_tensor_may_match_it_otherwise
match:
  y: two_terms(Neg(x), _) and two_terms(Abs(z), _)
replace:
  y: Sub(Abs(z), x)
tests:
  - fires:
      y: Add(Neg(feed([3])), Abs(feed([3])))
  - misses:
      y: Add(Neg(feed([3])), Neg(feed([3])))
---
rule: a_line_among_the_readers_is_found_by_each_of_its_alternatives
match:
  y: Neg(Abs(x))
  above: Sqrt(x or Exp(Exp(x)))
replace:
  y: Neg(Maximum(x, Neg(x)))
tests:
  - fires: {x: "Square(feed([3]))", y: Neg(Abs(x)), z: Sqrt(x)}
  - fires: {x: "Tanh(feed([3]))", y: Neg(Abs(x)), z: Sqrt(Exp(Exp(x)))}
  - misses: {x: "feed([3])", y: Neg(Abs(x)), z: Sqrt(Exp(x))}
