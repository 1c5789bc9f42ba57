# `make -C examples/firmware` builds the firmware for a Cortex-M4 and runs it under QEMU, offering
# it one good update and five bad ones. docs/devices.md explains each step.
HERE := $(CURDIR)
ROOT := $(abspath ../..)
BUILD ?= $(ROOT)/target/firmware-example
SCORELET ?= cargo run --quiet --release --manifest-path "$(ROOT)/Cargo.toml" --

CPU = -mcpu=cortex-m4 -mthumb -mfloat-abi=hard -mfpu=fpv4-sp-d16
LINK = --specs=rdimon.specs -Wl,--gc-sections,--section-start=.vectors=0,-u,vectors,-z,noexecstack
TRAIN = $(SCORELET) train taiwan.csv --target default --model boost
UPDATES = damaged.slm truncated.slm second.slm forged.slm update.slm factory.slm

.ONESHELL:
.SHELLFLAGS = -ec
.SILENT:
.PHONY: run firmware models

run: firmware
	cd "$(BUILD)"
	qemu-system-arm -M mps2-an386 -display none -monitor none -serial none \
	  -semihosting-config enable=on,target=native -kernel firmware.elf -append "$(UPDATES)"

firmware: models
	cd "$(BUILD)"
	"$(ROOT)/ffi/package" scorelet --target thumbv7em-none-eabihf --features trees,signatures
	$(SCORELET) export factory.slm --to c --key fleet.pub -o factory.h
	arm-none-eabi-gcc -O2 -std=c99 -Wall -Wextra -Werror $(CPU) $(LINK) -I. -Iscorelet/include \
	  "$(HERE)/main.c" "$(HERE)/startup.c" scorelet/lib/libscorelet.a -o firmware.elf

models:
	mkdir -p "$(BUILD)"
	cd "$(BUILD)"
	gzip -dc "$(ROOT)/fixtures/taiwan.csv.gz" >taiwan.csv
	$(TRAIN) --set trees=40 --set rate=0.2 -o first.slm >first.txt
	$(TRAIN) -o second.slm >second.txt
	for key in fleet stranger; do test -f $$key || $(SCORELET) keygen -o $$key; done
	$(SCORELET) sign first.slm --key fleet --serial 1 -o factory.slm
	$(SCORELET) sign second.slm --key fleet --serial 2 -o update.slm
	$(SCORELET) sign second.slm --key stranger --serial 3 -o forged.slm
	head -c 1000 update.slm >truncated.slm
	cp update.slm damaged.slm
	printf damage | dd of=damaged.slm bs=1 seek=2000 conv=notrunc status=none
