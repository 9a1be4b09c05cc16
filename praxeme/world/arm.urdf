<?xml version="1.0"?>
<!-- A Franka Panda's joints, drawn with the coarse meshes that PyBullet ships, and a custom hand.
     Only the hand collides. Inertias decrease along the arm, which helps the solver to converge.
     The third and fifth joints would always be zero, so their links are merged with their
     parents: the solver's time grows with the square of the number of joints. -->
<robot name="arm">
  <material name="shell"><color rgba="0.96 0.96 0.97 1"/></material>
  <material name="dark"><color rgba="0.3 0.33 0.38 1"/></material>
  <material name="pad"><color rgba="0.95 0.6 0.25 1"/></material>
  <link name="link0">
    <inertial>
      <origin xyz="0 0 0"/><mass value="0"/>
      <inertia ixx="0" iyy="0" izz="0" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual>
      <geometry><mesh filename="$meshes/link0.obj"/></geometry>
      <material name="shell"/>
    </visual>
  </link>
  <link name="link1">
    <inertial>
      <origin xyz="0 -0.04 -0.05"/><mass value="2.7"/>
      <inertia ixx="0.5" iyy="0.5" izz="0.5" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual>
      <geometry><mesh filename="$meshes/link1.obj"/></geometry>
      <material name="shell"/>
    </visual>
  </link>
  <joint name="joint1" type="revolute">
    <parent link="link0"/><child link="link1"/>
    <origin rpy="0 0 0" xyz="0 0 0.333"/><axis xyz="0 0 1"/>
    <limit lower="-2.9671" upper="2.9671" effort="200" velocity="20"/>
  </joint>
  <link name="link2">
    <inertial>
      <origin xyz="0 -0.14 0.04"/><mass value="4.7"/>
      <inertia ixx="0.5" iyy="0.5" izz="0.5" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual>
      <geometry><mesh filename="$meshes/link2.obj"/></geometry>
      <material name="shell"/>
    </visual>
    <visual>
      <origin rpy="1.570796327 0 0" xyz="0 -0.316 0"/>
      <geometry><mesh filename="$meshes/link3.obj"/></geometry>
      <material name="shell"/>
    </visual>
  </link>
  <joint name="joint2" type="revolute">
    <parent link="link1"/><child link="link2"/>
    <origin rpy="-1.570796327 0 0" xyz="0 0 0"/><axis xyz="0 0 1"/>
    <limit lower="-1.8326" upper="1.8326" effort="200" velocity="20"/>
  </joint>
  <link name="link4">
    <inertial>
      <origin xyz="-0.05 0.13 0"/><mass value="3.5"/>
      <inertia ixx="0.2" iyy="0.2" izz="0.2" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual>
      <geometry><mesh filename="$meshes/link4.obj"/></geometry>
      <material name="shell"/>
    </visual>
    <visual>
      <origin rpy="-1.570796327 0 0" xyz="-0.0825 0.384 0"/>
      <geometry><mesh filename="$meshes/link5.obj"/></geometry>
      <material name="shell"/>
    </visual>
  </link>
  <joint name="joint4" type="revolute">
    <parent link="link2"/><child link="link4"/>
    <origin rpy="3.141592654 0 0" xyz="0.0825 -0.316 0"/><axis xyz="0 0 1"/>
    <limit lower="-3.1416" upper="0.0" effort="200" velocity="20"/>
  </joint>
  <link name="link6">
    <inertial>
      <origin xyz="0.04 0 0"/><mass value="0.8"/>
      <inertia ixx="0.03" iyy="0.03" izz="0.03" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual>
      <geometry><mesh filename="$meshes/link6.obj"/></geometry>
      <material name="shell"/>
    </visual>
  </link>
  <joint name="joint6" type="revolute">
    <parent link="link4"/><child link="link6"/>
    <origin rpy="0 0 0" xyz="-0.0825 0.384 0"/><axis xyz="0 0 1"/>
    <limit lower="-0.0873" upper="3.8223" effort="200" velocity="20"/>
  </joint>
  <link name="link7">
    <inertial>
      <origin xyz="0 0 0.08"/><mass value="0.4"/>
      <inertia ixx="0.01" iyy="0.01" izz="0.01" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual>
      <geometry><mesh filename="$meshes/link7.obj"/></geometry>
      <material name="shell"/>
    </visual>
  </link>
  <joint name="joint7" type="revolute">
    <parent link="link6"/><child link="link7"/>
    <origin rpy="1.570796327 0 0" xyz="0.088 0 0"/><axis xyz="0 0 1"/>
    <limit lower="-2.9671" upper="2.9671" effort="200" velocity="20"/>
  </joint>
  <!-- The wrist yields along two sliders. The hand's z axis points down. -->
  <link name="carriage">
    <inertial>
      <origin xyz="0 0 0"/><mass value="0.02"/>
      <inertia ixx="0.0005" iyy="0.0005" izz="0.0005" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual>
      <origin xyz="0 0 0.01"/><geometry><cylinder radius="0.03" length="0.04"/></geometry>
      <material name="dark"/>
    </visual>
  </link>
  <joint name="yield_forward" type="prismatic">
    <parent link="link7"/><child link="carriage"/>
    <origin rpy="0 0 -0.785398163" xyz="0 0 0.107"/><axis xyz="1 0 0"/>
    <limit lower="-0.1" upper="0.1" effort="200" velocity="20"/>
  </joint>
  <link name="hand">
    <inertial>
      <origin xyz="0 0 0"/><mass value="0.06"/>
      <inertia ixx="0.0005" iyy="0.0005" izz="0.0005" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual>
      <origin xyz="0 0 0.045"/><geometry><box size="0.046 0.11 0.07"/></geometry>
      <material name="dark"/>
    </visual>
    <collision><origin xyz="0 0 0.045"/><geometry><box size="0.046 0.11 0.07"/></geometry></collision>
  </link>
  <joint name="yield_down" type="prismatic">
    <parent link="carriage"/><child link="hand"/>
    <origin rpy="0 0 0" xyz="0 0 0"/><axis xyz="0 0 1"/>
    <limit lower="-0.1" upper="0.1" effort="200" velocity="20"/>
  </joint>
  <!-- A finger is a flat pad for grasping that ends in a round tip for pinching. -->
  <link name="left_finger">
    <inertial>
      <origin xyz="0 0 0"/><mass value="0.04"/>
      <inertia ixx="0.0001" iyy="0.0001" izz="0.0001" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual>
      <origin xyz="0 -0.005 0.108"/><geometry><box size="0.034 0.01 0.06"/></geometry>
      <material name="pad"/>
    </visual>
    <collision><origin xyz="0 -0.005 0.108"/><geometry><box size="0.034 0.01 0.06"/></geometry></collision>
    <visual>
      <origin xyz="0 -0.006 0.15"/><geometry><sphere radius="0.006"/></geometry>
      <material name="pad"/>
    </visual>
    <collision><origin xyz="0 -0.006 0.15"/><geometry><sphere radius="0.006"/></geometry></collision>
    <visual>
      <origin xyz="0 -0.006 0.143"/><geometry><box size="0.008 0.008 0.014"/></geometry>
      <material name="pad"/>
    </visual>
  </link>
  <joint name="left_finger" type="prismatic">
    <parent link="hand"/><child link="left_finger"/>
    <origin rpy="0 0 0" xyz="0 0 0"/><axis xyz="0 -1 0"/>
    <limit lower="-0.01" upper="0.06" effort="200" velocity="20"/>
  </joint>
  <link name="right_finger">
    <inertial>
      <origin xyz="0 0 0"/><mass value="0.04"/>
      <inertia ixx="0.0001" iyy="0.0001" izz="0.0001" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual>
      <origin xyz="0 0.005 0.108"/><geometry><box size="0.034 0.01 0.06"/></geometry>
      <material name="pad"/>
    </visual>
    <collision><origin xyz="0 0.005 0.108"/><geometry><box size="0.034 0.01 0.06"/></geometry></collision>
    <visual>
      <origin xyz="0 0.006 0.15"/><geometry><sphere radius="0.006"/></geometry>
      <material name="pad"/>
    </visual>
    <collision><origin xyz="0 0.006 0.15"/><geometry><sphere radius="0.006"/></geometry></collision>
    <visual>
      <origin xyz="0 0.006 0.143"/><geometry><box size="0.008 0.008 0.014"/></geometry>
      <material name="pad"/>
    </visual>
  </link>
  <joint name="right_finger" type="prismatic">
    <parent link="hand"/><child link="right_finger"/>
    <origin rpy="0 0 0" xyz="0 0 0"/><axis xyz="0 1 0"/>
    <limit lower="-0.01" upper="0.06" effort="200" velocity="20"/>
  </joint>
  <!-- The flat palm and the narrow index slide out past the fingertips. -->
  <link name="palm">
    <inertial>
      <origin xyz="0 0 0"/><mass value="0.04"/>
      <inertia ixx="0.0001" iyy="0.0001" izz="0.0001" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual>
      <origin xyz="0 0 0.048"/><geometry><box size="0.056 0.06 0.054"/></geometry>
      <material name="pad"/>
    </visual>
    <collision><origin xyz="0 0 0.048"/><geometry><box size="0.056 0.06 0.054"/></geometry></collision>
    <visual>
      <origin xyz="0 0 -0.005"/><geometry><cylinder radius="0.01" length="0.06"/></geometry>
      <material name="dark"/>
    </visual>
  </link>
  <joint name="palm" type="prismatic">
    <parent link="hand"/><child link="palm"/>
    <origin rpy="0 0 0" xyz="0 0 0"/><axis xyz="0 0 1"/>
    <limit lower="-0.02" upper="0.12" effort="200" velocity="20"/>
  </joint>
  <link name="index">
    <inertial>
      <origin xyz="0 0 0"/><mass value="0.04"/>
      <inertia ixx="0.0001" iyy="0.0001" izz="0.0001" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual>
      <origin xyz="0.02 0 0.068"/><geometry><sphere radius="0.007"/></geometry>
      <material name="pad"/>
    </visual>
    <collision><origin xyz="0.02 0 0.068"/><geometry><sphere radius="0.007"/></geometry></collision>
    <visual>
      <origin xyz="0.02 0 0.023"/><geometry><cylinder radius="0.006" length="0.09"/></geometry>
      <material name="pad"/>
    </visual>
    <collision><origin xyz="0.02 0 0.023"/><geometry><cylinder radius="0.006" length="0.09"/></geometry></collision>
  </link>
  <joint name="index" type="prismatic">
    <parent link="hand"/><child link="index"/>
    <origin rpy="0 0 0" xyz="0 0 0"/><axis xyz="0 0 1"/>
    <limit lower="-0.02" upper="0.12" effort="200" velocity="20"/>
  </joint>
</robot>
