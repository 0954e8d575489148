"""The numeric instructions of WebAssembly 2.0, and the constants at their edges."""

INTEGERS, FLOATS = ("i32", "i64"), ("f32", "f64")
NUMBERS = INTEGERS + FLOATS
TYPES = (*NUMBERS, "funcref", "externref")

# For each type of result, the names with the types of their operands.
OPERATORS: dict[str, list[tuple[str, tuple[str, ...]]]] = {kind: [] for kind in NUMBERS}


def add(result: str, prefix: str, names: str, *operands: str) -> None:
    OPERATORS[result] += [(f"{prefix}.{name}", operands) for name in names.split()]


for t in INTEGERS:
    add(t, t, "clz ctz popcnt extend8_s extend16_s", t)
    add(t, t, "add sub and mul " * 3 + "or xor shl shr_s shr_u rotl rotr div_s div_u rem_s rem_u",
        t, t)
    add("i32", t, "eqz", t)
    add("i32", t, "eq ne lt_s lt_u gt_s gt_u le_s le_u ge_s ge_u", t, t)
    for f in FLOATS:
        add(t, t, f"trunc_{f}_s trunc_{f}_u trunc_sat_{f}_s trunc_sat_{f}_u", f)
        add(f, f, f"convert_{t}_s convert_{t}_u", t)
for t, f in zip(INTEGERS, FLOATS):
    add(f, f, "abs neg ceil floor trunc nearest sqrt", f)
    add(f, f, "add sub mul div min max copysign", f, f)
    add("i32", f, "eq ne lt gt le ge", f, f)
    add(t, t, f"reinterpret_{f}", f)
    add(f, f, f"reinterpret_{t}", t)
add("i32", "i32", "wrap_i64 " * 4, "i64")
add("i64", "i64", "extend_i32_s extend_i32_u " * 3, "i32")
add("i64", "i64", "extend32_s", "i64")
add("f32", "f32", "demote_f64", "f64")
add("f64", "f64", "promote_f32", "f32")

COMPARISONS = [(name, operands) for name, operands in OPERATORS["i32"]
               if name[4:6] in ("eq", "ne", "lt", "gt", "le", "ge")]

LOADS = {"i32": ["load", "load", "load8_s", "load8_u", "load16_s", "load16_u"],
         "f32": ["load"], "f64": ["load"]}
LOADS["i64"] = [*LOADS["i32"], "load32_s", "load32_u"]
STORES = {"i32": ["store", "store8", "store16"], "i64": ["store", "store8", "store16", "store32"],
          "f32": ["store"], "f64": ["store"]}

EDGES = {"i32": [0, 1, -1, 2, 3, 4, 8, 10, 31, 32, 33, 127, 128, -128, 255, 65535,
                 2**31 - 1, -2**31]}
EDGES["i64"] = [*EDGES["i32"], 63, 64, 2**31, 2**32 - 1, 2**32, -2**31 - 1, 2**53 + 1, 2**63 - 1,
                -2**63]
FLOAT_EDGES = ("0 -0 1 -1 0.5 -0.5 1.5 2.5 -0.99 inf -inf nan -nan 0x1p-149 0x1p23 0x1p31 -0x1p31 "
               "0x1p32 0x1p52 0x1p63 -0x1p63 0x1p64 2147483647.5 -2147483648.5").split()
