package llm

import (
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// maxAdaptations bounds how often one request is sent again in another form.
const maxAdaptations = 5

// adaptation is how a request differs from the usual one, after refusals.
type adaptation struct {
	lessons
	// fullHistory is set when the stored response is gone.
	fullHistory bool
	// noState is set when the provider cannot verify the reasoning state in this history.
	noState bool
	// noImages is set when it cannot read an image, which would otherwise fail every later request.
	noImages bool
	// noThinking is set when it refuses the thinking that was asked for, as Claude does in a turn that began without.
	noThinking bool
}

// lessons hold for every request to a model, and are remembered once a request succeeds with them.
type lessons struct {
	// efforts are those that the provider listed, separated by spaces.
	efforts string
	// otherCap swaps the two names that the cap has in Chat Completions.
	otherCap bool
	// lowerCap, if set, is half of the window that the provider named.
	lowerCap int
	// inTurns makes the user and the assistant alternate.
	inTurns bool
	// Each of these leaves a field out.
	noCap, noUsageOption, noSummary, noBinding, noEcho bool
}

// wasRefused reports whether the provider turned the request down before it did any work.
func (a *attempt) wasRefused(failure *Error) bool {
	statuses := []int{0, http.StatusBadRequest, http.StatusNotFound, http.StatusUnprocessableEntity}
	// llama.cpp reports its template's refusal as a failure of its own.
	refused := !failure.Transient && failure.Kind == "" && slices.Contains(statuses, failure.Status) || failure.wantsTurns()
	return refused && a.size == 0 && a.usage == Usage{}
}

// refuses reports whether the provider says that it does not know one of these fields.
func (e *Error) refuses(fields ...string) bool {
	return e.says(fields...) && e.says("unsupported", "not supported", "unrecognized", "unknown", "not permitted", "not allowed", "unexpected")
}

var windowWords = regexp.MustCompile(`maximum context length is (\d{4,7}) tokens`)

// learnWindow reads an overflow that the cap may have caused, since servers count it against their window.
func (a *attempt) learnWindow(failure *Error) {
	window, err := strconv.Atoi(firstGroup(windowWords, failure.report))
	if err == nil && failure.Kind == ContextOverflow && a.size == 0 && window/2 < a.MaxOutputTokens {
		a.lowerCap = window / 2
	}
}

var effortWords = regexp.MustCompile(`\b(none|` + strings.Join(allLevels, "|") + `)\b`)

// learnEfforts reads a refusal that lists the efforts that the model takes.
func (a *attempt) learnEfforts(refusal *Error) {
	_, list, found := strings.Cut(strings.ToLower(refusal.Message), "supported values")
	if efforts := effortWords.FindAllString(list, len(allLevels)+1); found && refusal.says("effort") && efforts != nil {
		a.efforts = strings.Join(efforts, " ")
	}
}

// effortFor returns what to send for a model's effort.
func (a *attempt) effortFor(m *model) string {
	if m.effort == "" {
		return ""
	}
	return nearest(m.effort, strings.Fields(a.efforts))
}
