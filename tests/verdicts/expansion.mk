# Each command is an `echo [...]`, which the test compares with what real make would run.
LATE = $(EARLY) late
EARLY := early # a comment
NOW := $(LATER)now
LATER = later
LATER ?= ignored
LIST = a.c \
	src/b.c
LIST += c.h
override FORCED = forced
N = LIST

ifeq ($(strip $(EARLY)),other)
  BRANCH = first
else ifneq "$(LATER)" "later"
  BRANCH = second
else
  ifndef MISSING
	BRANCH = third
  endif
endif

define TWO_LINES
@echo [one $(1)]
echo [two $(2)]
endef

define TEMPLATE
$(1): ; echo [made $$@ of $(1)]
endef

.PHONY: all first second
all: INHERITED = from-all
all: first second twice x y one.gen | README.md
	echo [$@ $< $^ $|]
	@echo [$(LATE) ${NOW} $(BRANCH) $(FORCED) $N $($N)]

first: ; echo [$(INHERITED) $(MAKECMDGOALS) $(RM)]

second: LIST += d.c
second:
	-echo [$(LIST:.c=.o) $(LIST:%.c=obj/%.o)]

	echo [$(filter %.c,$(LIST)) $(filter-out %.c,$(LIST))]
# A comment does not end a recipe.
	echo [$(dir $(LIST)) $(notdir $(LIST))]
	echo [$(basename $(LIST)) $(suffix $(LIST))]
	echo [$(addprefix p-,a b) $(addsuffix -s,a b) $(subst a,b,banana) $(sort c a c)]
	echo [$(word 2,$(LIST)) $(words $(LIST)) $(wordlist 2,3,$(LIST)) $(lastword $(MAKEFILE_LIST))]
	echo [$(if $(MISSING),yes,no) $(or ,b,c) $(and a,b) $(findstring an,banana)]
	echo [$(foreach it,a b,x-$(it)) $(wildcard src/*.py absent README.md)]
	$(call TWO_LINES,a,b)

twice::
	echo [first of two]
twice::
	echo [second of two]

$(foreach name,x y,$(eval $(call TEMPLATE,$(name))))

one.gen: %.gen: README.md
	echo [static $* $<]

%.out: %.absent
	echo [not chosen]
%.out: %.py
	echo [pattern $* $< $(@D) $(@F)]

README.md:
	echo [only when forced]
