package cgroup

import (
	"reflect"
	"testing"
)

func TestItFindsItsOwnCgroups(t *testing.T) {
	const unified = "30 24 0:26 / /sys/fs/cgroup rw,nosuid shared:4 - cgroup2 cgroup2 rw,nsdelegate\n"
	for name, c := range map[string]struct {
		memberships, mounts string
		want                []place
	}{
		"a service": {"0::/system.slice/a.service\n", unified, []place{{"/sys/fs/cgroup/system.slice/a.service", true, []Controller{}}}},
		"version 1": {
			"5:cpuset:/\n4:cpu,cpuacct:/a\n3:memory:/\n1:name=systemd:/a\n",
			"31 30 0:27 / /cg/cpuset rw - cgroup cgroup rw,cpuset\n32 30 0:28 / /cg/cpu,cpuacct rw - cgroup cgroup rw,cpu,cpuacct\n" +
				"33 30 0:29 / /cg/memory rw - cgroup cgroup rw,memory\n",
			[]place{{"/cg/cpu,cpuacct/a", false, []Controller{CPU}}, {"/cg/memory", false, []Controller{Memory}}},
		},
		"a container":       {"2:pids:/docker/c\n", "31 30 0:27 /docker/c /cg/pids ro - cgroup cgroup rw,pids\n", []place{{"/cg/pids", false, []Controller{Pids}}}},
		"outside the mount": {"2:pids:/other\n", "31 30 0:27 /docker/c /cg/pids ro - cgroup cgroup rw,pids\n", nil},
		"nothing mounted":   {"0::/\n", "22 1 0:5 / /proc rw - proc proc rw\n", nil},
	} {
		if got := ownPlaces(c.memberships, c.mounts); !reflect.DeepEqual(got, c.want) {
			t.Errorf("%s: got %+v, want %+v", name, got, c.want)
		}
	}
}
