package quickjs

import (
	"bytes"
	"encoding/binary"
	"unicode/utf16"
	"unicode/utf8"
	"unsafe"

	"github.com/tetratelabs/wazero/experimental"
	"golang.org/x/sys/unix"
)

// memory is the module's linear memory. It is mapped outside Go's heap, so that only the
// pages that a script touches are resident, and only until it ends.
type memory struct {
	data    []byte
	heapEnd uint32
	// The parts of a snapshot, below and above the stack.
	savedStock, savedHeap []byte
}

func newMemory() (*memory, error) {
	data, err := unix.Mmap(-1, 0, memoryBytes, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANON)
	return &memory{data: data, heapEnd: heapStart}, err
}

// Allocate, Reallocate and Free lend the mapping to wazero. The module never grows it.

func (m *memory) Allocate(_, _ uint64) experimental.LinearMemory { return m }
func (m *memory) Reallocate(size uint64) []byte                  { return m.data[:size] }
func (m *memory) Free()                                          {}

// growHeap is sbrk: it returns the old end of the heap.
func (m *memory) growHeap(size uint32) (uint32, bool) {
	if size > memoryBytes-m.heapEnd {
		return 0, false
	}
	m.heapEnd += size
	return m.heapEnd - size, true
}

func (m *memory) save() {
	m.savedStock, m.savedHeap = bytes.Clone(m.data[:stockMemoryBytes]), bytes.Clone(m.data[heapStart:m.heapEnd])
}

// restore leaves no byte of what ran since save.
func (m *memory) restore() error {
	savedEnd := heapStart + len(m.savedHeap)
	for _, unsaved := range [][]byte{m.data[stockMemoryBytes:heapStart], m.data[savedEnd:]} {
		_, err := unix.MmapPtr(-1, 0, unsafe.Pointer(&unsaved[0]), uintptr(len(unsaved)),
			unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANON|unix.MAP_FIXED)
		if err != nil {
			return err
		}
	}
	copy(m.data, m.savedStock)
	copy(m.data[heapStart:], m.savedHeap)
	m.heapEnd = uint32(savedEnd)
	return nil
}

// slice returns nil for a range outside the memory. Addresses come from the guest, which
// may have been stopped half-way through anything.
func (m *memory) slice(address, length uint32) []byte {
	if uint64(address)+uint64(length) > memoryBytes {
		return nil
	}
	return m.data[address : address+length]
}

func (m *memory) word(address uint32) uint32 {
	if b := m.slice(address, 4); b != nil {
		return binary.LittleEndian.Uint32(b)
	}
	return 0
}

func (m *memory) setWord(address, word uint32) {
	binary.LittleEndian.PutUint32(m.slice(address, 4), word)
}

func (m *memory) value(address uint32) Value {
	return Value(m.word(address)) | Value(m.word(address+4))<<32
}

// text returns the JSString at an address in UTF-8.
func (m *memory) text(address uint32) []byte {
	const wide = 1 << 31
	length := m.word(address + stringLength)
	text := make([]byte, 0, min(length&^wide, HeapBytes))
	if length&wide == 0 {
		for _, latin1 := range m.slice(address+stringData, length) {
			text = utf8.AppendRune(text, rune(latin1))
		}
		return text
	}
	for units := m.slice(address+stringData, (length&^wide)*2); len(units) > 0; units = units[2:] {
		r := rune(binary.LittleEndian.Uint16(units))
		if utf16.IsSurrogate(r) && len(units) >= 4 {
			if pair := utf16.DecodeRune(r, rune(binary.LittleEndian.Uint16(units[2:]))); pair != utf8.RuneError {
				r, units = pair, units[2:]
			}
		}
		text = utf8.AppendRune(text, r)
	}
	return text
}
