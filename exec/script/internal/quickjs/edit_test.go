package quickjs

import (
	"testing"

	"github.com/seed-agents/seed-agents/exec/script/internal/wasm"
)

// forbidden counts the system calls in a module, and its attempts to grow the memory.
func forbidden(module []byte) (count int) {
	const opMemoryGrow = 0x40
	for _, function := range wasm.Parse(module).Functions {
		for instruction := range function.Code.Instructions() {
			isSystemCall := instruction[0] == wasm.OpCall && fnFirstWASI <= instruction.Index() && instruction.Index() <= fnLastWASI
			if isSystemCall || instruction[0] == opMemoryGrow {
				count++
			}
		}
	}
	return count
}

func TestTheEditedModuleMakesNoSystemCall(t *testing.T) {
	edited, err := editedModule()
	if err != nil {
		t.Fatal(err)
	}
	if before, after := forbidden(stockModule), forbidden(edited); before < fnLastWASI || after != 0 {
		t.Errorf("the stock module has %d, and the edited one %d", before, after)
	}
	functions := wasm.Parse(edited).Functions
	if functions[fnLastWASI].Code != nil || functions[fnLastWASI+1].Code == nil {
		t.Error("the imports do not end at fnLastWASI")
	}
}

func TestAnotherModuleIsRefused(t *testing.T) {
	defer func(stock []byte) { stockModule = stock }(stockModule)
	stockModule = append(stockModule[:len(stockModule):len(stockModule)], 0)
	if _, err := editedModule(); err == nil {
		t.Error("it was edited")
	}
}

func TestRestoreLeavesNoByte(t *testing.T) {
	m, err := newMemory()
	if err != nil {
		t.Fatal(err)
	}
	m.growHeap(wasm.PageBytes)
	m.setWord(heapStart, 7)
	m.save()
	m.growHeap(wasm.PageBytes)
	places := []uint32{0, stockMemoryBytes - 4, stockMemoryBytes, heapStart - 4, heapStart + 4, heapStart + wasm.PageBytes, memoryBytes - 4}
	for _, address := range append(places, heapStart) {
		m.setWord(address, 1)
	}
	if err := m.restore(); err != nil {
		t.Fatal(err)
	}
	for _, address := range places {
		if m.word(address) != 0 {
			t.Errorf("address %d was not cleared", address)
		}
	}
	if m.word(heapStart) != 7 || m.heapEnd != heapStart+wasm.PageBytes {
		t.Errorf("the heap starts with %d and ends at %d", m.word(heapStart), m.heapEnd)
	}
}
