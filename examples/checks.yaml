- name: the home page loads
  http: http://web/
  expect: status == 200 && body.contains("Welcome")
  interval: 1s
