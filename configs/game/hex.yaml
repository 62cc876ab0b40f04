name: hex
size: 11
swap: false
