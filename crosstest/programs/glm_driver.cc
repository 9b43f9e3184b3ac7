// Moves points by matrices and quaternions, and casts rays at them. The result is rounded, because
// a compiler may choose whether to fuse a multiplication with an addition.
#include <cstdio>
#include <glm/glm.hpp>
#include <glm/gtc/matrix_transform.hpp>
#include <glm/gtc/quaternion.hpp>
#include <string>
#include <vector>

int main(int, char** argv) {
  std::vector<glm::vec3> points;
  points.reserve(500);
  for (int i = 0; i < 500; ++i) points.emplace_back(i % 7 - 3, i % 11 - 5, i % 13 - 6.5F);
  const glm::mat4 lens = glm::perspective(1.0F, 1.5F, 0.1F, 100.0F);
  const glm::vec3 up(0, 1, 0), axis = glm::normalize(glm::vec3(1, 2, 2));
  double brightness = 0;
  for (int frame = 0; frame < 300 * std::stoi(argv[1]); ++frame) {
    const glm::quat turn = glm::angleAxis(frame % 600 * 0.01F, axis);
    const glm::vec3 eye = turn * glm::vec3(0, 0, 30);
    const glm::mat4 view = lens * glm::lookAt(eye, glm::vec3(0), up);
    const glm::mat3 back = glm::inverse(glm::mat3_cast(turn));
    for (const glm::vec3& point : points) {
      const glm::vec4 clipped = view * glm::vec4(point, 1);
      const glm::vec2 pixel = glm::clamp(glm::vec2(clipped) / clipped.w, -0.2F, 0.2F);
      const glm::vec3 normal = glm::normalize(back * point);
      const glm::vec3 ray = glm::reflect(glm::normalize(point - eye), normal);
      brightness += glm::mix(glm::max(glm::dot(ray, axis), 0.0F), glm::length(pixel), 0.25F);
    }
  }
  std::printf("%.4g\n", brightness);
}
