package throttle

import (
	"net/http"
	"testing"
	"time"
)

func TestRateRefillsAndSaysWhen(t *testing.T) {
	rate, now := NewRate[string](3), time.Now()
	for i, step := range []struct {
		key         string
		after, wait time.Duration
	}{
		{"a", 0, 0}, {"a", 0, 0}, {"a", 0, 0}, {"a", 0, 20 * time.Second}, {"b", 0, 0},
		{"a", 19500 * time.Millisecond, time.Second}, {"a", 21 * time.Second, 0},
		{"a", time.Hour, 0}, {"a", time.Hour, 0}, {"a", time.Hour, 0}, {"a", time.Hour, 20 * time.Second},
	} {
		if wait := rate.Take(step.key, now.Add(step.after)); wait != step.wait {
			t.Errorf("step %d: wait %v, want %v", i, wait, step.wait)
		}
	}
	if wait := NewRate[string](0).Take("a", now); wait != 0 {
		t.Errorf("no limit asks for a wait of %v", wait)
	}
}

func TestRateIsBoundedAndKeepsWhoeverIsBusy(t *testing.T) {
	rate, now := NewRate[int](1), time.Now()
	rate.Take(-1, now)
	for key := range 2 * tracked {
		if rate.Take(key, now); key%1000 == 0 && rate.Take(-1, now) == 0 {
			t.Fatalf("a busy sender was forgotten after %d others", key)
		}
	}
	if rate.buckets.Len() != tracked {
		t.Errorf("%d senders are remembered", rate.buckets.Len())
	}
}

func TestSender(t *testing.T) {
	const list, fly = "X-Forwarded-For", "Fly-Client-IP"
	for name, c := range map[string]struct {
		trusted, header, peer string
		lines                 []string
		want                  string
	}{
		"untrusted peer":       {"10.0.0.1", list, "203.0.113.1:5", []string{"198.51.100.1"}, "203.0.113.1/32"},
		"one proxy":            {"127.0.0.1", list, "127.0.0.1:5", []string{"198.51.100.1"}, "198.51.100.1/32"},
		"spoofed entry":        {"127.0.0.1", list, "127.0.0.1:5", []string{"192.0.2.9, 198.51.100.1"}, "198.51.100.1/32"},
		"spoofed line":         {"127.0.0.1", list, "127.0.0.1:5", []string{"192.0.2.9", "198.51.100.1"}, "198.51.100.1/32"},
		"spoofed proxy":        {"private", list, "127.0.0.1:5", []string{"192.0.2.9,10.0.0.1,198.51.100.1"}, "198.51.100.1/32"},
		"two proxies":          {"10.0.0.0/8", list, "10.0.0.1:5", []string{"198.51.100.1:4711, 10.0.0.2"}, "198.51.100.1/32"},
		"no header":            {"private", list, "10.0.0.1:5", nil, "10.0.0.1/32"},
		"unreadable entry":     {"private", list, "10.0.0.1:5", []string{"192.0.2.9, unknown"}, "10.0.0.1/32"},
		"fly":                  {"private", fly, "172.16.3.2:5", []string{"2001:db8:1:2:3::4"}, "2001:db8:1:2::/64"},
		"IPv6 with a zone":     {"::1", list, "[2001:db8::1%eth0]:5", nil, "2001:db8::/64"},
		"IPv4 written as IPv6": {"127.0.0.1", list, "[::ffff:127.0.0.1]:5", []string{"::ffff:198.51.100.1"}, "198.51.100.1/32"},
	} {
		trusted, err := ParseRanges([]string{c.trusted})
		if err != nil {
			t.Fatal(err)
		}
		request := &http.Request{RemoteAddr: c.peer, Header: http.Header{}}
		for _, line := range c.lines {
			request.Header.Add(c.header, line)
		}
		if c.header != list {
			request.Header.Set(list, "192.0.2.9")
		}
		if got := (Proxies{trusted, c.header}).Sender(request); got.String() != c.want {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
	if _, err := ParseRanges([]string{"proxy.example"}); err == nil {
		t.Error("a name passed for an address")
	}
}
