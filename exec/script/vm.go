package script

import (
	"context"
	"fmt"
	"sync"
)

// VM is one script between Steps. It holds a child process until the script ends or it is closed.
type VM struct {
	host     *Host
	lifetime context.Context
	end      context.CancelFunc

	mu      sync.Mutex
	process *process
	open    map[int]bool // The effects that can be settled.
}

// Settle resolves or rejects an awaited effect, and runs the script until nothing more can run.
// A value past the limits rejects the effect with CodeResultTooLarge. Ending ctx kills the script.
func (vm *VM) Settle(ctx context.Context, settlement Settlement) (Step, error) {
	vm.mu.Lock()
	defer vm.mu.Unlock()
	if vm.process == nil {
		return Step{}, ErrClosed
	}
	if !vm.open[settlement.ID] {
		return Step{}, fmt.Errorf("the script does not await effect %d", settlement.ID)
	}
	delete(vm.open, settlement.ID)
	return vm.advance(ctx, request{Settle: withinLimits(settlement)})
}

func withinLimits(s Settlement) *Settlement {
	if s.Error != nil {
		rejection := *s.Error
		rejection.Message = cut(rejection.Message, MaxValueBytes)
		if excess(rejection.Detail) != "" {
			rejection.Detail = nil
		}
		return &Settlement{ID: s.ID, Error: &rejection}
	}
	if how := excess(s.Value); how != "" {
		return &Settlement{ID: s.ID, Error: &Rejection{Code: CodeResultTooLarge, Message: "the result " + how}}
	}
	return &s
}

// advance has the child take a step, and lets go of it if that was the last.
func (vm *VM) advance(ctx context.Context, r request) (Step, error) {
	var step Step
	disarm := context.AfterFunc(vm.lifetime, vm.process.kill)
	err := vm.process.exchange(ctx, r, &step)
	if !disarm() {
		vm.process.kill() // Now, so that it cannot become a spare first.
	}
	if vm.lifetime.Err() != nil {
		err = ErrClosed
	}
	if err != nil || step.isLast() {
		vm.release()
	}
	if err != nil {
		return Step{}, err
	}
	for _, effect := range step.Effects {
		if effect.Kind.Awaited() && effect.Kind != KindContinue {
			vm.open[effect.ID] = true
		}
	}
	return step, nil
}

// Close ends the script, at once if it is computing. It may be called again, and from any goroutine.
func (vm *VM) Close() {
	if vm == nil {
		return
	}
	vm.end()
	vm.mu.Lock()
	defer vm.mu.Unlock()
	vm.release()
}

func (vm *VM) release() {
	if vm.process != nil {
		vm.host.release(vm.process)
		vm.process = nil
	}
}
