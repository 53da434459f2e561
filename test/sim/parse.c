// Reads a PTX module: its header, variables and functions.
#include "test/sim/parse.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
  MAX_KERNEL_PARAM_BYTES = 4096,
  MAX_FRAME_BYTES = 512 << 10, // Of one function's local memory, or its parameters.
  MAX_STATIC_SHARED_BYTES = 48 << 10,
  STACK_ALIGNMENT = 16,
};

typedef struct {
  Token name;
  Type type;
  uint32_t alignment, bytes; // No bytes: an array of unstated size.
} Declaration;

// declaration = {".align" number | ".ptr" | space | type} name {"[" [number] "]"}
static Declaration parse_declaration(Parser *p) {
  Declaration d = {0};
  bool is_pointer = false; // What follows .ptr describes the target.
  while (*p->token.text == '.') {
    Token word = advance(p);
    Type type = type_named(word.text + 1, word.length - 1);
    if (token_is(word, ".align")) {
      uint32_t alignment = parse_count(p, 1 << 16);
      d.alignment = is_pointer ? d.alignment : alignment;
    } else if (type > TYPE_PRED) {
      d.type = type;
    } else if (!(is_pointer |= token_is(word, ".ptr"))) {
      parse_error(p, "unknown type '%.*s'", word.length, word.text);
    }
  }
  d.name = expect_name(p);
  d.bytes = type_bits(d.type) / 8;
  if (!d.bytes || d.alignment & (d.alignment - 1))
    parse_error(p, "'%.*s' needs a type, and a power of two to align to", d.name.length,
                d.name.text);
  if (d.alignment < d.bytes)
    d.alignment = d.bytes;
  for (; accept(p, "["); expect(p, "]"))
    d.bytes *= token_is(p->token, "]") || !d.bytes ? 0 : parse_count(p, UINT32_MAX / d.bytes);
  return d;
}

// ---- Variables ----

// initial = literal | (symbol | "generic" "(" symbol ")") [offset] | mask "(" initial ")"
static uint64_t parse_initial(Parser *p, Type type) {
  if (p->token.kind != TOKEN_WORD) {
    uint64_t bits = parse_literal(p, type_is_float(type) ? type : TYPE_U64);
    if (!bits || !accept(p, "("))
      return bits;
    uint64_t address = parse_initial(p, TYPE_U64);
    expect(p, ")");
    return (address & bits) >> __builtin_ctzll(bits);
  }
  bool is_generic = accept(p, "generic");
  if (is_generic)
    expect(p, "(");
  Token name = expect_name(p);
  const Symbol *symbol = symbol_find(p, name);
  uint64_t address = 0;
  if (symbol && symbol->kind == SYMBOL_FUNCTION)
    address = function_address(p->module->functions.items[symbol->index]);
  else if (symbol && symbol->kind == SYMBOL_VARIABLE)
    address = p->module->variables.items[symbol->index].address;
  if (!address)
    parse_error(p, "'%.*s' has no constant address", name.length, name.text);
  if (is_generic)
    expect(p, ")");
  return address + (uint64_t)parse_offset(p);
}

static void parse_initialiser(Parser *p, Declaration d, char *memory) {
  bool is_list = accept(p, "{");
  uint32_t size = type_bits(d.type) / 8, offset = 0;
  do {
    uint64_t bits = parse_initial(p, d.type);
    if (offset == d.bytes)
      parse_error(p, "too many values for '%.*s'", d.name.length, d.name.text);
    memcpy(memory + offset, &bits, size);
    offset += size;
  } while (is_list && accept(p, ","));
  if (is_list)
    expect(p, "}");
}

static void parse_variable(Parser *p, Space space, bool is_extern) {
  Declaration d = parse_declaration(p);
  if (is_extern ? space != SPACE_SHARED : !d.bytes)
    parse_error(p, "'%.*s' is not defined", d.name.length, d.name.text);
  if (space == SPACE_SHARED && !is_extern && d.bytes > MAX_STATIC_SHARED_BYTES)
    parse_error(p, "'%.*s' is too large for shared memory", d.name.length, d.name.text);
  Module *module = p->module;
  symbol_add(p, d.name, SYMBOL_VARIABLE, module->variables.count, 0);
  const Region *region = NULL;
  if (space != SPACE_SHARED) {
    region = memory_allocate(module->memory, d.bytes, d.alignment,
                             space == SPACE_CONST ? REGION_CONSTANT : REGION_VARIABLE);
    if (!region) {
      p->result = CUDA_E_OUT_OF_MEMORY;
      parse_error(p, "no memory for '%.*s'", d.name.length, d.name.text);
    }
    memory_zero(region, region->address, d.bytes);
  }
  PUSH(module->variables,
       (Variable){copy_text(d.name.text, (size_t)d.name.length), space,
                  region ? region->address : 0, is_extern ? 0 : d.bytes, d.alignment});
  if (region && accept(p, "="))
    parse_initialiser(p, d, region->host);
  expect(p, ";");
}

// ---- Statements ----

// registers = ".reg" type name ["<" count ">"] {"," ...} ";"
static void parse_registers(Parser *p) {
  Token word = advance(p);
  Type type = word.length ? type_named(word.text + 1, word.length - 1) : TYPE_NONE;
  if (type == TYPE_NONE)
    parse_error(p, "unknown type '%.*s'", word.length, word.text);
  do {
    Token name = expect_name(p);
    uint32_t count = 0;
    if (accept(p, "<")) {
      count = parse_count(p, MAX_REGISTERS);
      expect(p, ">");
    }
    symbol_add(p, name, SYMBOL_REGISTER, temporary(p, type_bits(type)).reg, count);
    for (uint32_t i = 1; i < count; i++)
      (void)temporary(p, type_bits(type));
  } while (accept(p, ","));
  expect(p, ";");
}

static void parse_local(Parser *p) {
  Function *function = p->function;
  Declaration d = parse_declaration(p);
  uint64_t offset = align_up(function->local_bytes, d.alignment);
  if (offset + d.bytes > MAX_FRAME_BYTES)
    parse_error(p, "too much local memory");
  symbol_add(p, d.name, SYMBOL_LOCAL, (uint32_t)offset, 0);
  function->local_bytes = (uint32_t)offset + d.bytes;
  if (d.alignment > function->local_alignment)
    function->local_alignment = d.alignment;
  expect(p, ";");
}

// Returns its first row.
static uint32_t declare_param(Parser *p, Declaration d) {
  uint32_t first = p->param_rows;
  if (first * 4ULL + d.bytes > MAX_FRAME_BYTES)
    parse_error(p, "too many parameters");
  symbol_add(p, d.name, SYMBOL_PARAM, first, d.bytes);
  p->param_rows += (d.bytes + 3) / 4;
  if (p->param_rows > p->function->fixed_rows)
    p->function->fixed_rows = p->param_rows;
  return first;
}

static void skip_statement(Parser *p) {
  while (p->token.kind != TOKEN_END && !token_is(p->token, ";"))
    advance(p);
  expect(p, ";");
}

static void parse_labelled(Parser *p, Token name) {
  if (token_is(p->token, ".branchtargets") || token_is(p->token, ".callprototype") ||
      token_is(p->token, ".calltargets")) {
    symbol_add(p, name, SYMBOL_LIST, 0, 0)->list = p->token;
    skip_statement(p);
    return;
  }
  Function *function = p->function;
  symbol_add(p, name, SYMBOL_LABEL, function->code.count, 0);
  if (p->config->profile && strncmp(name.text, "$L__tmp", strlen("$L__tmp")) != 0)
    PUSH(function->labels,
         (Label){function->code.count, copy_text(name.text, (size_t)name.length)});
}

static void parse_location(Parser *p, uint32_t line) {
  Location location;
  location.file = parse_count(p, UINT32_MAX);
  location.line = parse_count(p, UINT32_MAX);
  PUSH(p->module->locations, location);
  skip_line(p, line);
}

static void parse_statement(Parser *p) {
  if (p->token.kind == TOKEN_END)
    expect(p, "}");
  Token first = advance(p);
  if (token_is(first, "{")) {
    scope_open(p);
  } else if (token_is(first, "}")) {
    scope_close(p);
  } else if (token_is(first, ".loc")) {
    parse_location(p, first.line);
  } else if (token_is(first, ".reg")) {
    parse_registers(p);
  } else if (token_is(first, ".param")) {
    (void)declare_param(p, parse_declaration(p));
    expect(p, ";");
  } else if (token_is(first, ".local")) {
    parse_local(p);
  } else if (token_is(first, ".shared")) {
    parse_variable(p, SPACE_SHARED, false);
  } else if (token_is(first, ".pragma")) {
    skip_statement(p);
  } else if (first.kind == TOKEN_WORD && accept(p, ":")) {
    parse_labelled(p, first);
  } else {
    parse_instruction(p, first);
  }
}

// ---- Functions ----

static void declare_argument(Parser *p, Declaration d) {
  Function *function = p->function;
  if (!function->is_kernel) {
    PUSH(function->params, (Parameter){.offset = declare_param(p, d), .bytes = d.bytes});
    return;
  }
  uint64_t offset = align_up(function->param_bytes, d.alignment);
  if (offset + d.bytes > MAX_KERNEL_PARAM_BYTES)
    parse_error(p, "a kernel takes at most %d bytes of parameters", MAX_KERNEL_PARAM_BYTES);
  symbol_add(p, d.name, SYMBOL_KERNEL_PARAM, (uint32_t)offset, 0);
  PUSH(function->params, (Parameter){.offset = (uint32_t)offset, .bytes = d.bytes});
  function->param_bytes = (uint32_t)offset + d.bytes;
}

static void parse_parameters(Parser *p) {
  if (!accept(p, "(") || accept(p, ")"))
    return;
  do {
    expect(p, ".param");
    declare_argument(p, parse_declaration(p));
  } while (accept(p, ","));
  expect(p, ")");
}

static void parse_tuning(Parser *p) {
  for (;;) {
    if (accept(p, ".maxntid") || accept(p, ".reqntid")) {
      p->function->max_threads = 1;
      do
        p->function->max_threads *= parse_count(p, 1024);
      while (accept(p, ","));
    } else if (accept(p, ".maxnreg") || accept(p, ".minnctapersm") || accept(p, ".maxnctapersm")) {
      (void)parse_count(p, UINT32_MAX);
    } else if (accept(p, ".pragma")) {
      skip_statement(p);
    } else if (!accept(p, ".noreturn")) {
      return;
    }
  }
}

static Function *declare_function(Parser *p, Token name, bool is_kernel) {
  Module *module = p->module;
  const Symbol *known = symbol_find(p, name);
  if (known && known->kind == SYMBOL_FUNCTION &&
      !module->functions.items[known->index]->is_defined &&
      module->functions.items[known->index]->is_kernel == is_kernel)
    return module->functions.items[known->index];
  symbol_add(p, name, SYMBOL_FUNCTION, module->functions.count, 0);
  Function *function = allocate(sizeof *function);
  *function = (Function){.name = copy_text(name.text, (size_t)name.length),
                         .module = module,
                         .index = module->functions.count,
                         .line = name.line,
                         .is_kernel = is_kernel,
                         .local_alignment = STACK_ALIGNMENT};
  PUSH(module->functions, function);
  return function;
}

static void parse_body(Parser *p) {
  p->register_bits.count = p->mentions.count = 0;
  (void)temporary(p, 0); // Register 0 stands for none.
  p->carry = temporary(p, 1);
  expect(p, "{");
  while (p->scopes.count)
    parse_statement(p);
  if (p->jumps.count) {
    p->token = p->jumps.items[0].label;
    parse_error(p, "there is no label '%.*s'", p->token.length, p->token.text);
  }
  p->modifier_count = 0;
  decode_ret(p, 0); // For running off the end.
  allocate_registers(p);
  p->function->is_defined = true;
}

// function = ["(" ".param" declaration ")"] name ["(" parameters ")"] tuning (";" | "{" body "}")
static void parse_function(Parser *p, bool is_kernel) {
  Declaration result = {0};
  if (!is_kernel && accept(p, "(")) {
    expect(p, ".param");
    result = parse_declaration(p);
    expect(p, ")");
  }
  uint32_t known_functions = p->module->functions.count;
  Function *function = p->function = declare_function(p, expect_name(p), is_kernel);
  function->params.count = function->param_bytes = 0;
  scope_open(p);
  if (result.name.length)
    (void)declare_param(p, result);
  uint32_t result_rows = p->param_rows;
  parse_parameters(p);
  if (function->index < known_functions && (function->result_rows != result_rows ||
                                            function->argument_rows != p->param_rows - result_rows))
    parse_error(p, "%s was declared with other parameters", function->name);
  function->result_rows = result_rows;
  function->argument_rows = p->param_rows - result_rows;
  parse_tuning(p);
  if (accept(p, ";"))
    scope_close(p);
  else
    parse_body(p);
}

// ---- The module ----

// CUDA 11.0 brought PTX 7.0, and the two have counted up roughly in step since.
static uint64_t newest_ptx(uint64_t driver) {
  if (driver < 11000)
    return driver >= 10020 ? 65 : 63;
  return (driver / 1000 - 4) * 10 + driver % 1000 / 10;
}

// header = ".version" number ".target" sm {"," name} ".address_size" "64"
static void parse_header(Parser *p) {
  expect(p, ".version");
  char *end;
  uint64_t version = strtoull(p->token.text, &end, 10) * 10;
  version += *end == '.' ? strtoull(end + 1, NULL, 10) : 0;
  if (version > newest_ptx(p->config->driver)) {
    p->result = CUDA_E_UNSUPPORTED_PTX_VERSION;
    parse_error(p, "PTX %.*s is too new for this driver", p->token.length, p->token.text);
  }
  if (p->config->trace >= TRACE_CALLS)
    (void)fprintf(stderr, "simcuda: PTX %.*s\n", p->token.length, p->token.text);
  advance(p);
  expect(p, ".target");
  if (strncmp(p->token.text, "sm_", 3) != 0 ||
      strtoull(p->token.text + 3, NULL, 10) > p->config->capability)
    parse_error(p, "this device cannot run '%.*s'", p->token.length, p->token.text);
  do
    (void)expect_name(p);
  while (accept(p, ","));
  expect(p, ".address_size");
  expect(p, "64");
}

// file = ".file" number string [string]: a name, or a folder and a name.
static void parse_file(Parser *p, uint32_t line) {
  uint32_t number = parse_count(p, UINT32_MAX);
  Token name = {0};
  while (p->token.kind == TOKEN_STRING)
    name = advance(p);
  if (name.length >= 2)
    PUSH(p->module->files, (SourceFile){number, copy_text(name.text + 1, (size_t)name.length - 2)});
  skip_line(p, line);
}

static void skip_section(Parser *p) {
  while (p->token.kind != TOKEN_END && !token_is(p->token, "}"))
    advance(p);
  expect(p, "}");
}

static void parse_top_level(Parser *p) {
  uint32_t line = p->token.line;
  bool is_extern = accept(p, ".extern");
  (void)(is_extern || accept(p, ".visible") || accept(p, ".weak") || accept(p, ".common"));
  if (accept(p, ".func"))
    parse_function(p, false);
  else if (accept(p, ".entry"))
    parse_function(p, true);
  else if (accept(p, ".global"))
    parse_variable(p, SPACE_GLOBAL, is_extern);
  else if (accept(p, ".const"))
    parse_variable(p, SPACE_CONST, is_extern);
  else if (accept(p, ".shared"))
    parse_variable(p, SPACE_SHARED, is_extern);
  else if (accept(p, ".file"))
    parse_file(p, line);
  else if (accept(p, ".section"))
    skip_section(p);
  else if (accept(p, ".pragma"))
    skip_statement(p);
  else
    parse_error(p, "unknown directive '%.*s'", p->token.length, p->token.text);
}

static void require_definition(Parser *p, const Function *function) {
  p->token.line = function->line;
  if (!function->is_defined)
    parse_error(p, "%s is used but not defined", function->name);
}

static void link_function(Parser *p, Function *function) {
  if (function->is_address_taken)
    require_definition(p, function);
  for (uint32_t i = 0; i < function->callees.count; i++)
    require_definition(p, p->module->functions.items[function->callees.items[i]]);
  if (p->config->profile)
    function->tallies = allocate(function->code.count * sizeof(Tally));
  if (!function->is_kernel)
    return;
  require_definition(p, function);
  kernel_link(function);
  if (function->static_shared_bytes > MAX_STATIC_SHARED_BYTES)
    parse_error(p, "%s has %u bytes of static shared memory, and at most %d are allowed",
                function->name, function->static_shared_bytes, MAX_STATIC_SHARED_BYTES);
  function->max_dynamic_shared_bytes = MAX_STATIC_SHARED_BYTES - function->static_shared_bytes;
}

static void spread_constants(Parser *p) {
  uint32_t *words = allocate((size_t)p->constants.count * 2 * ROW_BYTES);
  for (size_t i = 0; i < (size_t)p->constants.count * 2 * LANES; i++)
    words[i] = (uint32_t)(p->constants.items[i / LANES / 2] >> i / LANES % 2 * 32);
  p->module->constants = (char *)words;
}

static void parse_module(Parser *p) {
  if (setjmp(p->on_error))
    return;
  advance(p);
  parse_header(p);
  while (p->token.kind != TOKEN_END)
    parse_top_level(p);
  for (uint32_t i = 0; i < p->module->functions.count; i++)
    link_function(p, p->module->functions.items[i]);
  spread_constants(p);
}

CudaResult module_load(Module **out, const char *ptx, const Config *config, Memory *memory,
                       char *error, size_t error_size) {
  Parser *p = allocate(sizeof *p);
  p->token = (Token){.text = ptx, .line = 1};
  p->config = config;
  p->error = error;
  p->error_size = error_size;
  p->module = allocate(sizeof(Module));
  p->module->memory = memory;
  PUSH(p->module->locations, (Location){0});
  parse_module(p);
  CudaResult result = p->result;
  if (result)
    module_delete(p->module);
  else
    *out = p->module;
  free(p->symbols.items);
  free(p->scopes.items);
  free(p->constants.items);
  free(p->register_bits.items);
  free(p->mentions.items);
  free(p->jumps.items);
  free(p);
  return result;
}
