/* The opcodes that are treated one by one. The arithmetic ones are rows in tables. */
#ifndef MB_BYTECODE_WASM_DECODE_OPCODES_H
#define MB_BYTECODE_WASM_DECODE_OPCODES_H

enum mb_opcode {
    MB_UNREACHABLE = 0x00,
    MB_NOP,
    MB_BLOCK,
    MB_LOOP,
    MB_IF,
    MB_ELSE,
    MB_END = 0x0b,
    MB_BR,
    MB_BR_IF,
    MB_BR_TABLE,
    MB_RETURN,
    MB_CALL,
    MB_CALL_INDIRECT,
    MB_DROP = 0x1a,
    MB_SELECT,
    MB_SELECT_TYPED,
    MB_LOCAL_GET = 0x20,
    MB_LOCAL_SET,
    MB_LOCAL_TEE,
    MB_GLOBAL_GET,
    MB_GLOBAL_SET,
    MB_TABLE_GET,
    MB_TABLE_SET,
    MB_FIRST_LOAD = 0x28,
    MB_FIRST_STORE = 0x36,
    MB_MEMORY_SIZE = 0x3f,
    MB_MEMORY_GROW,
    MB_I32_CONST,
    MB_CONST = MB_I32_CONST, /* of any type, once it is decoded */
    MB_F64_CONST = 0x44,
    MB_FIRST_OPERATOR,
    MB_I32_EQZ = MB_FIRST_OPERATOR,
    MB_REF_NULL = 0xd0,
    MB_REF_IS_NULL,
    MB_REF_FUNC,
    MB_PREFIX = 0xfc,
    MB_SIMD_PREFIX,

    /* This and the number that follows the prefix. */
    MB_PREFIXED = 0x100,
    MB_MEMORY_INIT = MB_PREFIXED + 8,
    MB_DATA_DROP,
    MB_MEMORY_COPY,
    MB_MEMORY_FILL,
    MB_TABLE_INIT,
    MB_ELEM_DROP,
    MB_TABLE_COPY,
    MB_TABLE_GROW,
    MB_TABLE_SIZE,
    MB_TABLE_FILL,
};

#endif
