// Types, attributes and module-level names.
#include "codegen/unit.h"

#include <ctype.h>
#include <string.h>

LLVMTypeRef scalar_type(const Unit *unit, const IrType *type) {
  switch (type->kind) {
  case IR_VOID: return LLVMVoidTypeInContext(unit->context);
  case IR_BOOL: return unit->i1;
  case IR_F32: return LLVMFloatTypeInContext(unit->context);
  case IR_F64: return LLVMDoubleTypeInContext(unit->context);
  case IR_POINTER: return unit->pointer;
  default: return LLVMIntTypeInContext(unit->context, type->size * 8);
  }
}

LLVMAttributeRef attribute(const Unit *unit, const char *name) {
  return LLVMCreateEnumAttribute(unit->context, LLVMGetEnumAttributeKindForName(name, strlen(name)),
                                 0);
}

void add_attribute(const Unit *unit, LLVMValueRef function, const char *name) {
  LLVMAddAttributeAtIndex(function, LLVMAttributeFunctionIndex, attribute(unit, name));
}

void add_text_attribute(const Unit *unit, LLVMValueRef function, const char *name,
                        const char *value) {
  LLVMAddAttributeAtIndex(function, LLVMAttributeFunctionIndex,
                          LLVMCreateStringAttribute(unit->context, name, (unsigned)strlen(name),
                                                    value, (unsigned)strlen(value)));
}

// PTX allows no other characters. The '$' keeps the name apart from those of C functions.
LLVMValueRef add_function(const Unit *unit, const char *name, LLVMTypeRef type) {
  char *plain = arena_printf(unit->arena, "act$%.200s", name);
  for (char *at = plain + strlen("act$"); *at; at++)
    if (!isalnum((unsigned char)*at))
      *at = '_';
  LLVMValueRef function = LLVMAddFunction(unit->module, plain, type);
  LLVMSetLinkage(function, LLVMInternalLinkage);
  add_attribute(unit, function, "nounwind");
  if (unit->is_gpu)
    add_attribute(unit, function, "convergent");
  return function;
}

bool is_generated(LLVMValueRef function) {
  size_t length = 0;
  const char *name = LLVMGetValueName2(function, &length);
  return strncmp(name, "act$", strlen("act$")) == 0 ||
         strncmp(name, "act_program_", strlen("act_program_")) == 0;
}

LLVMValueRef constant_words(const Unit *unit, const void *words, size_t bytes) {
  size_t count = bytes / sizeof(uint32_t);
  LLVMValueRef *values = ARENA_ARRAY(unit->arena, LLVMValueRef, count);
  for (size_t i = 0; i < count; i++)
    values[i] = LLVMConstInt(unit->i32, ((const uint32_t *)words)[i], false);
  return LLVMConstArray2(unit->i32, values, count);
}

void define_constant(const Unit *unit, const char *name, const void *words, size_t bytes,
                     unsigned space) {
  LLVMValueRef declared = LLVMGetNamedGlobal(unit->module, name);
  LLVMValueRef value = constant_words(unit, words, bytes);
  LLVMValueRef global = LLVMAddGlobalInAddressSpace(unit->module, LLVMTypeOf(value), "", space);
  LLVMSetInitializer(global, value);
  LLVMSetGlobalConstant(global, true);
  LLVMSetLinkage(global, LLVMInternalLinkage);
  LLVMSetAlignment(global, sizeof(uint64_t));
  if (declared) {
    LLVMReplaceAllUsesWith(declared, global);
    LLVMDeleteGlobal(declared);
  }
  LLVMSetValueName2(global, name, strlen(name));
}
