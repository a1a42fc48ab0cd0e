// SPDX-License-Identifier: GPL-2.0
/* The operands of an x86 instruction, and which of them it writes. */
#include "code/x86-insn.h"

#include <linux/bits.h>
#include <linux/kernel.h>

#include "code/text.h"
#include "unwind-cfi/arch-x86.h"

/* The registers, as instructions number them. */
enum { AX, CX, DX, BX, SP, BP, SI, DI, R8, R11 = 11 };

#define MOD_REGISTER	3

static u8 dwarf_reg(const struct x86_insn *x, unsigned int reg)
{
	static const u8 x86_64[R8] = {
		X86_64_RAX, X86_64_RCX, X86_64_RDX, X86_64_RBX,
		X86_64_RSP, X86_64_RBP, X86_64_RSI, X86_64_RDI,
	};

	if (x->isa->word == 4)
		return reg % R8;
	return reg < R8 ? x86_64[reg] : reg;
}

static bool is_thread_local(const struct insn *insn)
{
	for (int i = 0; i < insn->prefixes.nbytes && i < 4; i++) {
		if (insn->prefixes.bytes[i] == X86_PREFIX_FS ||
		    insn->prefixes.bytes[i] == X86_PREFIX_GS)
			return true;
	}
	return false;
}

static void decode_memory(struct x86_insn *x, u8 rex)
{
	const struct insn *insn = &x->insn;
	u8 modrm = insn->modrm.bytes[0], sib = insn->sib.bytes[0];
	u8 base = insn->sib.nbytes ? X86_SIB_BASE(sib) : X86_MODRM_RM(modrm);

	if (insn->addr_bytes != x->isa->word || is_thread_local(insn) ||
	    (insn->sib.nbytes && (X86_SIB_INDEX(sib) != SP || X86_REX_X(rex))))
		return;

	x->disp = insn->displacement.value;
	if (X86_MODRM_MOD(modrm) || base != BP)
		x->base = dwarf_reg(x, base + (X86_REX_B(rex) ? R8 : 0));
	else if (insn->x86_64 && !insn->sib.nbytes)
		x->address = x->next + x->disp;
	else
		x->address = (u32)x->disp;
}

bool x86_insn__decode(struct x86_insn *x, const struct code_text *text, u64 addr)
{
	const u8 *bytes = code_text__at(text, addr, 1);
	struct insn *insn = &x->insn;
	u8 rex, modrm;

	/* APX's further registers are not followed. */
	if (!bytes ||
	    insn_decode(insn, bytes, min_t(u64, text->addr + text->size - addr, MAX_INSN_SIZE),
			text->isa->word == 8 ? INSN_MODE_64 : INSN_MODE_32) || insn_is_rex2(insn))
		return false;

	x->isa = text->isa;
	x->next = addr + insn->length;
	x->is_vex = insn->vex_prefix.nbytes;
	x->opcode = insn->opcode.bytes[insn->opcode.nbytes - 1];
	rex = insn->rex_prefix.bytes[0];

	if (x->is_vex) {
		/* R, X and B are the top bits, inverted. The short form has only R. */
		rex = (u8)~insn->vex_prefix.bytes[1] >> 5 & (insn->vex_prefix.nbytes == 2 ? 4 : 7);
		x->map = insn_vex_m_bits(insn) ?: X86_VEX_M_MAX;
	} else if (insn->opcode.nbytes == 3) {
		x->map = insn->opcode.bytes[1] == 0x38 ? X86_MAP_0F38 : X86_MAP_0F3A;
	} else {
		x->map = insn->opcode.nbytes == 2 ? X86_MAP_0F : X86_MAP_ONE_BYTE;
	}

	modrm = insn->modrm.bytes[0];
	x->extension = X86_MODRM_REG(modrm);
	x->reg = dwarf_reg(x, x->extension + (X86_REX_R(rex) ? R8 : 0));
	x->opcode_reg = dwarf_reg(x, x->opcode % R8 + (X86_REX_B(rex) ? R8 : 0));
	x->rm = CODE_REG_NONE;
	x->base = CODE_REG_NONE;
	x->address = 0;
	x->disp = 0;

	if (X86_MODRM_MOD(modrm) == MOD_REGISTER)
		x->rm = dwarf_reg(x, X86_MODRM_RM(modrm) + (X86_REX_B(rex) ? R8 : 0));
	else if (insn->modrm.nbytes)
		decode_memory(x, rex);
	return true;
}

/*
 * What each opcode writes, in rows of 16:
 *
 *   r  its "reg" operand       m  its "r/m" operand       x  both
 *   o  the register in its opcode                         a  AX
 *   R, M, X, O  the same, for a byte                      d  AX and DX
 *   s  AX, CX, SI and DI       c  AX, BX, CX and DX       ?  it depends
 */
static const char one_byte_writes[16][17] = {
	"MmRraa..MmRraa..", "MmRraa..MmRraa..", "MmRraa.aMmRraa.a", "MmRraa.a.......a",
	"oooooooooooooooo", "................", "...r.....r.rssss", "................",
	"????..XxMmRrmr..", "????????ad.....a", "aa..ssss..ssssss", "OOOOOOOOoooooooo",
	"Mm..rrMm.....a..", "MmMmaaaa.......?", "???.aa......aa..", "......??......Mm",
};

static const char two_byte_writes[16][17] = {
	"m?rr.?..........", "..............?.", "............rr..", ".d.dd...........",
	"rrrrrrrrrrrrrrrr", "r...............", "................", "..............?.",
	"................", "MMMMMMMMMMMMMMMM", "..c.mm.....mmm?r", "??rmrrrrr.?mrrrr",
	"Xx...r.?oooooooo", ".......r........", "................", "................",
};

static u64 reg_bit(const struct x86_insn *x, unsigned int reg)
{
	return BIT_ULL(dwarf_reg(x, reg));
}

/* Without a REX prefix, the numbers of SP to DI stand for AH to BH. */
static u64 byte_bit(const struct x86_insn *x, u8 reg, unsigned int field)
{
	if (reg == CODE_REG_NONE)
		return 0;
	return x->insn.rex_prefix.nbytes ? BIT_ULL(reg) : reg_bit(x, field % SP);
}

static u64 operand_bits(const struct x86_insn *x, char kind)
{
	u64 rm = x->rm == CODE_REG_NONE ? 0 : BIT_ULL(x->rm);

	switch (kind) {
	case 'r':
		return BIT_ULL(x->reg);
	case 'm':
		return rm;
	case 'x':
		return BIT_ULL(x->reg) | rm;
	case 'o':
		return BIT_ULL(x->opcode_reg);
	case 'R':
		return byte_bit(x, x->reg, x->extension);
	case 'M':
		return byte_bit(x, x->rm, x->insn.modrm.bytes[0]);
	case 'X':
		return operand_bits(x, 'R') | operand_bits(x, 'M');
	case 'O':
		return byte_bit(x, x->opcode_reg, x->opcode);
	case 'a':
		return reg_bit(x, AX);
	case 'd':
		return reg_bit(x, AX) | reg_bit(x, DX);
	case 's':
		return reg_bit(x, AX) | reg_bit(x, CX) | reg_bit(x, SI) | reg_bit(x, DI);
	case 'c':
		return reg_bit(x, AX) | reg_bit(x, BX) | reg_bit(x, CX) | reg_bit(x, DX);
	default:
		return 0;
	}
}

static u64 one_byte_bits(const struct x86_insn *x)
{
	bool is_byte = !(x->opcode & 1);

	switch (x->opcode) {
	case 0x80 ... 0x83: /* arithmetic, of which 7 is cmp */
		return x->extension == 7 ? 0 : operand_bits(x, is_byte ? 'M' : 'm');
	case 0x90 ... 0x97: /* xchg */
		return operand_bits(x, 'o') | operand_bits(x, 'a');
	case 0xdf: /* 4 is fnstsw */
		return x->extension == 4 ? operand_bits(x, 'a') : 0;
	case 0xe0 ... 0xe2: /* loop */
		return reg_bit(x, CX);
	case 0xf6: case 0xf7: /* test, test, not, neg, and four that multiply or divide */
		if (x->extension >= 4)
			return operand_bits(x, 'd');
		return x->extension < 2 ? 0 : operand_bits(x, is_byte ? 'M' : 'm');
	default:
		return operand_bits(x, one_byte_writes[x->opcode / 16][x->opcode % 16]);
	}
}

static u64 two_byte_bits(struct x86_insn *x)
{
	bool has_f3 = insn_last_prefix_id(&x->insn) == INAT_PFX_REPE;

	switch (x->opcode) {
	case 0x01: /* xgetbv, rdtscp and others */
		return operand_bits(x, 'd') | reg_bit(x, CX);
	case 0x05: /* syscall */
		return reg_bit(x, AX) | reg_bit(x, CX) | reg_bit(x, R11);
	case 0x1e: /* 1 is rdssp */
		return x->extension == 1 ? operand_bits(x, 'm') : 0;
	case 0x7e: /* movd; with 0xf3, a movq between vectors */
		return has_f3 ? 0 : operand_bits(x, 'm');
	case 0xae: /* rdfsbase, rdgsbase */
		return has_f3 && x->extension < 2 ? operand_bits(x, 'm') : 0;
	case 0xb0: case 0xb1: /* cmpxchg */
		return operand_bits(x, 'a') | operand_bits(x, x->opcode & 1 ? 'm' : 'M');
	case 0xba: /* 4 is bt */
		return x->extension == 4 ? 0 : operand_bits(x, 'm');
	case 0xc7: /* cmpxchg8b, rdrand */
		return operand_bits(x, 'd') | operand_bits(x, 'm');
	default:
		return operand_bits(x, two_byte_writes[x->opcode / 16][x->opcode % 16]);
	}
}

/* The few with a VEX prefix or a long opcode that write a general register. */
static u64 extended_bits(struct x86_insn *x)
{
	const struct insn_field *vex = &x->insn.vex_prefix;
	u64 vvvv = reg_bit(x, X86_VEX_V((u8)~vex->bytes[vex->nbytes == 2 ? 1 : 2]));
	int prefix = insn_last_prefix_id(&x->insn);

	switch (x->map << 8 | x->opcode) {
	case 0x12c: case 0x12d: case 0x150: case 0x193: case 0x1c5: case 0x1d7:
		/* conversions, masks and pextrw */
	case 0x2f0: case 0x2f2: case 0x2f5: case 0x2f7: case 0x3f0:
		/* movbe, crc32 and BMI */
		return operand_bits(x, 'r');
	case 0x178: case 0x179: /* conversions to unsigned; to a vector unless scalar */
		return prefix == INAT_PFX_REPE || prefix == INAT_PFX_REPNE ? BIT_ULL(x->reg) : 0;
	case 0x17e:
		return two_byte_bits(x);
	case 0x2f1: /* crc32; else a store */
		return prefix == INAT_PFX_REPNE ? BIT_ULL(x->reg) : 0;
	case 0x2f3: /* blsr and the like */
		return vvvv;
	case 0x2f6: /* mulx; adcx and adox */
		return operand_bits(x, 'r') | (x->is_vex ? vvvv : 0);
	case 0x314 ... 0x317: /* pextr */
		return operand_bits(x, 'm');
	case 0x361: case 0x363: /* pcmpestri, pcmpistri */
		return reg_bit(x, CX);
	default:
		return 0;
	}
}

u64 x86_insn__writes(struct x86_insn *x)
{
	if (x->is_vex || x->map > X86_MAP_0F)
		return extended_bits(x);
	return x->map == X86_MAP_0F ? two_byte_bits(x) : one_byte_bits(x);
}
